import { constants, lstatSync, readFileSync, readlinkSync, type Stats } from "node:fs";
import type { FileChange } from "../../protocol/result.ts";
import { onDisk } from "./names.ts";
import { type Content, hashOf, type Pack } from "./pack.ts";
import { ifPresent, shortPath } from "./store.ts";

const fileByteLimit: number = 50 * 1024 * 1024;

/** A file, link or folder at one moment. A link's content is its target, and a folder has none. */
export interface FileState extends Content {
  /** The kind and every permission bit, as `stat` gives them. */
  readonly mode: number;
}

/** An absent side means that nothing is at the path. */
export interface Change {
  readonly path: string;
  readonly before?: FileState;
  readonly after?: FileState;
}

const noCopy = -1;
const linkMode = constants.S_IFLNK | 0o777;
const missingIsFine = { throwIfNoEntry: false };
// Between the stat and the read, the path may have become a link or a pipe.
const readFlags = { flag: (constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK) as unknown as string };

export const isFolder = (state: FileState | undefined): boolean =>
  state !== undefined && (state.mode & constants.S_IFMT) === constants.S_IFDIR;

export const isLink = (state: FileState | undefined): boolean => state?.mode === linkMode;

/** False for what zi can only watch: a file that is too large or unreadable, a pipe, a socket or a device. */
export const isRestorable = (state: FileState | undefined): boolean => state?.offset !== noCopy;

export const permissions = (state: FileState): number => state.mode & 0o7777;

export const sameState = (a: FileState | undefined, b: FileState | undefined): boolean =>
  a?.mode === b?.mode && a?.hash === b?.hash;

export const folderState = (mode: number): FileState => ({ mode, hash: "", size: 0, offset: 0 });

export const statOf = (path: string): Stats | undefined => ifPresent(() => lstatSync(onDisk(path), missingIsFine));

const contentOf = (path: string, stats: Stats): Buffer | undefined => {
  try {
    if (stats.isSymbolicLink()) return readlinkSync(onDisk(path), "buffer");
    return stats.isFile() && stats.size <= fileByteLimit ? readFileSync(onDisk(path), readFlags) : undefined;
  } catch {
    return undefined;
  }
};

/** Reads what `stats` describes. With a pack the bytes are kept, unless `known` already has them there. */
export const captureState = (path: string, stats: Stats, pack?: Pack, known?: FileState): FileState => {
  if (stats.isDirectory()) return folderState(stats.mode);
  const mode = stats.isSymbolicLink() ? linkMode : stats.mode;
  const bytes = contentOf(path, stats);
  if (!bytes) return { mode, hash: hashOf(`${stats.ino} ${stats.size} ${stats.mtimeMs}`), size: 0, offset: noCopy };
  const hash = hashOf(bytes);
  return { mode, hash, size: bytes.length, offset: known?.hash === hash ? known.offset : (pack?.append(bytes) ?? 0) };
};

export const readState = (path: string, pack?: Pack, known?: FileState): FileState | undefined => {
  const stats = statOf(path);
  return stats && captureState(path, stats, pack, known);
};

/** The state, unless it is a folder's. Users are told about files, and folders come along. */
export const asFile = (state: FileState | undefined): FileState | undefined => (isFolder(state) ? undefined : state);

export const concernsFile = ({ before, after }: Change): boolean => Boolean(asFile(before) ?? asFile(after));

export const byPath = (a: { readonly path: string }, b: { readonly path: string }): number =>
  a.path < b.path ? -1 : a.path > b.path ? 1 : 0;

export const describeChange = (root: string, { path, before, after }: Change): FileChange => ({
  path: shortPath(root, path).toWellFormed(),
  status: !asFile(before) ? "added" : asFile(after) ? "modified" : "deleted",
});

export const describeChanges = (root: string, changes: ReadonlyArray<Change>): ReadonlyArray<FileChange> =>
  changes.filter(concernsFile).map((change) => describeChange(root, change));

/** A path for a line of its own, quoted only when it could pass for something else. */
export const showPath = (path: string): string => (/[\p{C}"]/u.test(path) ? JSON.stringify(path) : path);

/** A few of the paths, quoted, for a sentence. */
export const listPaths = (root: string, paths: ReadonlyArray<string>, limit = 10): string => {
  const shown = paths.slice(0, limit).map((path) => JSON.stringify(shortPath(root, path)));
  return paths.length > limit ? `${shown.join(", ")} and ${paths.length - limit} more` : shown.join(", ");
};
