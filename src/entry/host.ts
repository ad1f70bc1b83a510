import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { version } from "../../package.json";
import { errnoOf } from "../platform/files.ts";
import { ZiError } from "../protocol/errors.ts";
import type { Host } from "../protocol/services/process.ts";

const launchDirectory = (): string => {
  try {
    return process.cwd();
  } catch (error) {
    const message = `Cannot find the current directory (${errnoOf(error)}). Change to one that exists.`;
    throw new ZiError({ code: "file_error", message });
  }
};

export const captureHost = (distDir: string): Host => ({
  cwd: launchDirectory(),
  home: homedir(),
  env: { ...process.env },
  platform: process.platform,
  tempDir: tmpdir(),
  version,
  selfCommand: [process.execPath, join(distDir, "zi.cjs")],
  programCommand: (name) => [process.execPath, join(distDir, "programs", `${name}.cjs`)],
});
