import { accessSync, constants, existsSync, statSync } from "node:fs";
import { delimiter, isAbsolute, resolve } from "node:path";
import { passesThrough } from "../paths.ts";

const systemPath = "/usr/local/bin:/usr/bin:/bin";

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
  (name.includes("/") ? [""] : (searchPath ?? systemPath).split(delimiter))
    .map((folder) => resolve(cwd, folder, name))
    .find(isProgram);

/**
 * The `PATH` for a program that zi runs unasked and unconfined. `npm run`, a virtual environment and direnv all put a
 * project's folder first, where the project or a confined command could supply that program.
 */
export const searchPathOutside = (writable: ReadonlyArray<string>, searchPath: string | undefined): string =>
  searchPath
    ?.split(delimiter)
    .filter((folder) => isAbsolute(folder) && !passesThrough(writable, folder))
    .join(delimiter) || systemPath;
