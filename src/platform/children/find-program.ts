import { accessSync, constants, existsSync, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";

const isProgram = (path: string): boolean => {
  if (!existsSync(path)) return false;
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
};

/** The file that a shell in `cwd` would run for this name, given the value of `PATH`. */
export const findProgram = (name: string, searchPath: string | undefined, cwd: string): string | undefined =>
  (name.includes("/") ? [""] : (searchPath ?? "/usr/local/bin:/usr/bin:/bin").split(delimiter))
    .map((folder) => resolve(cwd, folder, name))
    .find(isProgram);
