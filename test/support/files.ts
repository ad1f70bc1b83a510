import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join, resolve } from "node:path";

/** Text and bytes are written as they are, and anything else as JSON. */
export type Content = string | Uint8Array | object;
export type Files = Readonly<Record<string, Content>>;

export function writeFile(path: string, content: Content, mode?: number): string {
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(
    path,
    typeof content === "string" || content instanceof Uint8Array ? content : JSON.stringify(content),
  );
  if (mode !== undefined) fs.chmodSync(path, mode);
  return path;
}

export function writeFiles(directory: string, files: Files): void {
  for (const [path, content] of Object.entries(files)) writeFile(resolve(directory, path), content);
}

export const gitIdentity = {
  GIT_AUTHOR_NAME: "Test",
  GIT_AUTHOR_EMAIL: "test@example.invalid",
  GIT_COMMITTER_NAME: "Test",
  GIT_COMMITTER_EMAIL: "test@example.invalid",
  GIT_CONFIG_NOSYSTEM: "1",
};

export const runGit = (cwd: string, env: NodeJS.ProcessEnv, args: readonly string[]): string =>
  execFileSync("git", args, { cwd, env, encoding: "utf8", stdio: "pipe" });

/** Makes `cwd` a repository with everything in it committed. */
export function initRepository(cwd: string, env: NodeJS.ProcessEnv): void {
  runGit(cwd, env, ["init", "--quiet", "--initial-branch=main"]);
  runGit(cwd, env, ["add", "--all"]);
  runGit(cwd, env, ["commit", "--quiet", "--allow-empty", "--message=Start"]);
}

export type Entry =
  /** `bytes` has one character for each byte, so that it compares exactly and reads well in a diff. */
  | { readonly type: "file"; readonly mode: string; readonly bytes: string }
  | { readonly type: "link"; readonly target: string }
  | { readonly type: "directory" | "special"; readonly mode: string };

function entryAt(path: string): Entry {
  const stats = fs.lstatSync(path);
  const mode = (stats.mode & 0o7777).toString(8);
  if (stats.isSymbolicLink()) return { type: "link", target: fs.readlinkSync(path) };
  if (stats.isFile()) return { type: "file", mode, bytes: fs.readFileSync(path, "latin1") };
  return { type: stats.isDirectory() ? "directory" : "special", mode };
}

/** Everything under `directory` by relative path, except what has one of the names in `skip`. */
export function snapshot(directory: string, skip: readonly string[] = [".git"]): Record<string, Entry> {
  const entries: Record<string, Entry> = {};
  const visit = (folder: string) => {
    for (const name of fs.readdirSync(join(directory, folder)).sort()) {
      if (skip.includes(name)) continue;
      const path = join(folder, name);
      const entry = entryAt(join(directory, path));
      entries[path] = entry;
      if (entry.type === "directory") visit(path);
    }
  };
  visit("");
  return entries;
}

/** Removes a tree, also one in which a test took permissions away. */
export function removeTree(directory: string): void {
  const remove = () => fs.rmSync(directory, { recursive: true, force: true, maxRetries: 3 });
  try {
    remove();
  } catch {
    execFileSync("chmod", ["-R", "u+rwX", directory]);
    remove();
  }
}
