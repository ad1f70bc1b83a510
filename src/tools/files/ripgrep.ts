import { accessSync, constants, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative } from "node:path";
import * as Effect from "effect/Effect";
import { isInside } from "../../platform/paths.ts";
import type { ToolError } from "../../protocol/errors.ts";
import { attempt, cannot, type FileCall } from "./call.ts";
import { globMatcher } from "./glob.ts";

export interface Search {
  readonly arguments: ReadonlyArray<string>;
  readonly glob: string | undefined;
  /**
   * Takes ripgrep's output and says whether it wants more. `admit` turns a path in it into the one to show, or into
   * nothing when the file is denied or outside the glob.
   */
  readonly consume: (chunk: Buffer, admit: (printed: string) => string | undefined) => boolean;
}

// Links are not followed, so below a real path every path is real, and `denyRead` can be checked by name.
const commonArguments = ["--no-config", "--no-messages", "--no-follow", "--hidden", "--glob=!.git", "--null"];

const scopeOf = ({ path, locations, access }: FileCall, glob: string | undefined) => {
  const stats = statSync(path);
  if (!stats.isFile() && !stats.isDirectory()) throw new Error("it is neither a directory nor a regular file");
  accessSync(path, constants.R_OK);
  const cwd = stats.isFile() ? dirname(path) : path;
  const matches = globMatcher(glob ?? "");
  const admit = (printed: string): string | undefined => {
    const file = join(cwd, printed);
    if (access.denyRead.some((denied) => isInside(denied, file))) return undefined;
    const shown = isInside(locations.cwd, file) ? relative(locations.cwd, file) : file;
    // Models write a glob from `path`, from the working directory or from the root.
    const spellings = glob && isAbsolute(glob) ? [file] : [printed.slice("./".length), shown];
    return (glob?.startsWith("!") ? spellings.every(matches) : spellings.some(matches)) ? shown : undefined;
  };
  return { cwd, target: stats.isFile() ? `./${basename(path)}` : "./", admit };
};

/** Runs ripgrep below the call's path. Gives false when some files could not be read. */
export const ripgrep = (call: FileCall, search: Search): Effect.Effect<boolean, ToolError> => {
  const action = `search ${call.name}`;
  const failed = (error: unknown) => cannot(action, error);
  return Effect.gen(function* () {
    const { cwd, target, admit } = yield* attempt(action, () => scopeOf(call, search.glob));
    const { rgPath } = yield* Effect.tryPromise({ try: () => import("@vscode/ripgrep"), catch: failed });
    const command = [rgPath, ...commonArguments, ...search.arguments, "--", target];
    const child = yield* Effect.mapError(
      call.children.spawn({ command, cwd, env: call.secrets.childEnvironment }),
      failed,
    );
    const complaints = child.stderr.toArray().catch(() => []);
    const stoppedEarly = yield* Effect.tryPromise({
      try: () => child.stdout.some((chunk: Buffer) => !search.consume(chunk, admit)),
      catch: failed,
    });
    if (stoppedEarly) return true;
    const { code, signal } = yield* child.exited;
    if (code === 0 || code === 1) return true;
    const complaint = Buffer.concat(yield* Effect.promise(() => complaints)).toString();
    if (code === 2 && complaint === "") return false;
    return yield* failed(complaint.replace(/^rg: /, "").trim() || `ripgrep ended with ${signal ?? code}`);
  }).pipe(Effect.scoped);
};

export const unreadableNote = "Some files or folders could not be read.";
