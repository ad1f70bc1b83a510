import { userInfo } from "node:os";
import { isAbsolute } from "node:path";

/** Never a relative path, as `homedir()` gives for an empty `HOME`: that would let a project supply zi's own files. */
export const homeDirectory = (): string => {
  const { HOME = "" } = process.env;
  if (isAbsolute(HOME)) return HOME;
  try {
    return [userInfo().homedir].find(isAbsolute) ?? "/nonexistent";
  } catch {
    return "/nonexistent";
  }
};
