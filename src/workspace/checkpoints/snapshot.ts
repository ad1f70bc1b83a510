import type { Stats } from "node:fs";
import { join, relative } from "node:path";
import { type Change, type FileState, folderState, sameState } from "./file-state.ts";
import { damaged, formatRecord, parseRecord } from "./store.ts";

const column = { ctime: 0, mtime: 8, inode: 16, length: 24, size: 32, offset: 40, mode: 48, hash: 52 } as const;
const rowBytes = 84;

/** File times tick coarsely, so a file that changed this recently could change again and keep its times. */
const isTooFresh = ({ ctimeMs }: Stats, now: number): boolean => now - ctimeMs < (ctimeMs % 1000 === 0 ? 2100 : 50);

/** A row for each file: its state, and what `stat` said then. As bytes, 100,000 rows load without being parsed. */
export class Table {
  readonly bytes: Buffer;
  readonly #view: DataView;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  static ofRows(count: number): Table {
    return new Table(Buffer.alloc(count * rowBytes));
  }

  firstRows(count: number): Table {
    return new Table(this.bytes.subarray(0, count * rowBytes));
  }

  /** True when the file is certain to be as the row has it. */
  matches(row: number, stats: Stats | undefined): boolean {
    return (
      stats !== undefined &&
      stats.ctimeMs === this.#number(row, column.ctime) &&
      stats.mtimeMs === this.#number(row, column.mtime) &&
      stats.ino === this.#number(row, column.inode) &&
      stats.size === this.#number(row, column.length)
    );
  }

  mode(row: number): number {
    return this.#view.getUint32(row * rowBytes + column.mode, true);
  }

  inode(row: number): number {
    return this.#number(row, column.inode);
  }

  size(row: number): number {
    return this.#number(row, column.size);
  }

  state(row: number): FileState {
    const hash = this.bytes.toString("hex", row * rowBytes + column.hash, (row + 1) * rowBytes);
    return { mode: this.mode(row), hash, size: this.size(row), offset: this.#number(row, column.offset) };
  }

  /** `now` is from before `stats` was taken. */
  set(row: number, state: FileState, stats: Stats, now: number): void {
    this.#setNumber(row, column.ctime, isTooFresh(stats, now) ? Number.NaN : stats.ctimeMs);
    this.#setNumber(row, column.mtime, stats.mtimeMs);
    this.#setNumber(row, column.inode, stats.ino);
    this.#setNumber(row, column.length, stats.size);
    this.#setNumber(row, column.size, state.size);
    this.setOffset(row, state.offset);
    this.#view.setUint32(row * rowBytes + column.mode, state.mode, true);
    this.bytes.write(state.hash, row * rowBytes + column.hash, "hex");
  }

  setOffset(row: number, offset: number): void {
    this.#setNumber(row, column.offset, offset);
  }

  #number(row: number, at: number): number {
    return this.#view.getFloat64(row * rowBytes + at, true);
  }

  #setNumber(row: number, at: number, value: number): void {
    this.#view.setFloat64(row * rowBytes + at, value, true);
  }
}

interface Listing {
  readonly files: ReadonlyArray<string>;
  readonly folders: ReadonlyArray<string>;
  /** Names that are there but not covered. */
  readonly ignored: ReadonlyArray<string>;
  readonly isRepository?: boolean;
  readonly unreadable?: boolean;
}

export interface Folder extends Listing {
  /** A row for each of `files`, then one for the folder itself. */
  readonly table: Table;
}

/** One tree's folders by their path from its top, which is `.`. A folder that did not change stays the same object. */
export type Snapshot = ReadonlyMap<string, Folder>;

/** A snapshot with the pack that its offsets point into. */
export interface Index {
  readonly pack: string;
  readonly packSize: number;
  readonly snapshot: Snapshot;
}

interface IndexHeader extends Omit<Index, "snapshot"> {
  readonly folders: ReadonlyArray<readonly [string, Listing]>;
}

/** One line of JSON with the names, then every table. */
export const encodeIndex = ({ snapshot, ...rest }: Index): Buffer => {
  const folders = [...snapshot].map(([key, { table: _, ...listing }]) => [key, listing] as const);
  const tables = [...snapshot.values()].map(({ table }) => table.bytes);
  return Buffer.concat([Buffer.from(formatRecord({ ...rest, folders } satisfies IndexHeader)), ...tables]);
};

export const decodeIndex = (path: string, bytes: Buffer): Index => {
  let at = bytes.indexOf(10) + 1;
  const { pack, packSize, folders } = parseRecord<IndexHeader>(path, bytes.toString("utf8", 0, at));
  const snapshot = new Map<string, Folder>();
  for (const [key, listing] of folders) {
    const end = at + (listing.files.length + 1) * rowBytes;
    snapshot.set(key, { ...listing, table: new Table(bytes.subarray(at, end)) });
    at = end;
  }
  if (at !== bytes.length) throw damaged(path);
  return { pack, packSize, snapshot };
};

const ownState = (folder: Folder | undefined): FileState | undefined =>
  folder && folderState(folder.table.mode(folder.files.length));

const fileStates = (folder: Folder | undefined): Map<string, FileState> =>
  new Map(folder?.files.map((name, row) => [name, folder.table.state(row)]));

/** True for a folder such as `__pycache__`, which is there only for things that are not covered. */
const holdsOnlyUncovered = (snapshot: Snapshot, key: string): boolean => {
  const folder = snapshot.get(key);
  if (!folder || folder.files.length > 0) return false;
  if (folder.folders.length === 0) return folder.ignored.length > 0 || folder.isRepository === true;
  return folder.folders.every((name) => holdsOnlyUncovered(snapshot, childKey(key, name)));
};

/** What differs between two snapshots of `root`. */
export const compareSnapshots = (root: string, earlier: Snapshot, later: Snapshot): ReadonlyArray<Change> => {
  const changes: Array<Change> = [];
  const visit = (key: string, fileBefore?: FileState, fileAfter?: FileState): void => {
    const [was, is] = [earlier.get(key), later.get(key)];
    const [before, after] = [ownState(was) ?? fileBefore, ownState(is) ?? fileAfter];
    if (before ? !after && holdsOnlyUncovered(earlier, key) : holdsOnlyUncovered(later, key)) return;
    if (!sameState(before, after)) changes.push({ path: join(root, key), before, after });
    if (was?.unreadable || is?.unreadable) return;
    if (was === is) {
      for (const name of is?.folders ?? []) visit(childKey(key, name));
      return;
    }
    const [filesBefore, filesAfter] = [fileStates(was), fileStates(is)];
    const names = new Set([was?.files, was?.folders, is?.files, is?.folders].flatMap((list) => list ?? []));
    for (const name of names) visit(childKey(key, name), filesBefore.get(name), filesAfter.get(name));
  };
  visit(".");
  return changes;
};

/** As `join` would give it, at a fraction of the cost. */
export const pathOf = (root: string, key: string): string =>
  key === "." ? root : root === "/" ? `/${key}` : `${root}/${key}`;

export const childKey = (key: string, name: string): string => (key === "." ? name : `${key}/${name}`);

/** Whether the snapshot has the path, shows that nothing was there, or cannot tell. */
export const coverageOf = (root: string, snapshot: Snapshot, path: string): "covered" | "absent" | "unknown" => {
  let key = ".";
  for (const name of relative(root, path).split("/")) {
    const folder = snapshot.get(key);
    if (!folder || folder.unreadable || name === ".git" || folder.ignored.includes(name)) return "unknown";
    key = childKey(key, name);
    if (folder.files.includes(name)) return join(root, key) === path ? "covered" : "absent";
    if (!folder.folders.includes(name)) return "absent";
  }
  return "covered";
};
