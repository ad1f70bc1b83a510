import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { relative } from "node:path";
import { deflateSync } from "node:zlib";
import { structuredPatch } from "diff";
import { asFile, type Change, type FileState, isLink } from "./file-state.ts";
import { pathBytes } from "./names.ts";
import type { Pack } from "./pack.ts";

interface Side {
  readonly mode: string;
  readonly bytes: Buffer;
}

const empty = Buffer.alloc(0);
/** Finding the shortest diff costs the square of its length. Past this, the differing stretch is replaced whole. */
const maxEditLength = 2000;
const contextLines = 3;

const gitMode = (state: FileState): string => (isLink(state) ? "120000" : state.mode & 0o100 ? "100755" : "100644");

const objectId = (side: Side | undefined): string =>
  side ? createHash("sha1").update(`blob ${side.bytes.length}\0`).update(side.bytes).digest("hex") : "0".repeat(40);

const escapeByte = (byte: string): string =>
  byte === '"' || byte === "\\" ? `\\${byte}` : `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`;

const quote = (path: string): string => {
  const escaped = pathBytes(path)
    .toString("latin1")
    .replace(/[^ -~]|["\\]/g, escapeByte);
  return escaped === path && !path.endsWith(" ") ? path : `"${escaped}"`;
};

const base85 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";

/** git's binary hunk: deflated, in lines of up to 52 bytes, each led by a letter for its length. */
const binaryHunk = (bytes: Buffer): string => {
  const packed = deflateSync(bytes);
  const padded = Buffer.concat([packed, Buffer.alloc(3)]);
  const lines = [`literal ${bytes.length}`];
  const line = Buffer.alloc(66);
  for (let start = 0; start < packed.length; start += 52) {
    const length = Math.min(52, packed.length - start);
    line[0] = base85.charCodeAt(9 + length);
    let end = 1;
    for (let at = start; at < start + length; at += 4, end += 5) {
      let word = padded.readUInt32BE(at);
      for (let digit = 4; digit >= 0; digit--, word = Math.floor(word / 85))
        line[end + digit] = base85.charCodeAt(word % 85);
    }
    lines.push(line.toString("latin1", 0, end));
  }
  return `${lines.join("\n")}\n\n`;
};

const range = (start: number, count: number): string =>
  count === 1 ? `${start}` : `${count === 0 ? start - 1 : start},${count}`;

const markLines = (mark: string, lines: ReadonlyArray<string>): string =>
  lines.map((line) => mark + line + (line.endsWith("\n") ? "" : "\n\\ No newline at end of file\n")).join("");

/** One hunk that replaces everything between the lines that both texts start and end with. */
const coarseHunk = (before: string, after: string): string => {
  const [old, next] = [before.match(/[^\n]*\n|[^\n]+/g) ?? [], after.match(/[^\n]*\n|[^\n]+/g) ?? []];
  const shorter = Math.min(old.length, next.length);
  let [head, tail] = [0, 0];
  while (head < shorter && old[head] === next[head]) head++;
  while (head + tail < shorter && old.at(-1 - tail) === next.at(-1 - tail)) tail++;
  const [start, cut] = [Math.max(0, head - contextLines), Math.max(0, tail - contextLines)];
  return [
    `@@ -${range(start + 1, old.length - cut - start)} +${range(start + 1, next.length - cut - start)} @@\n`,
    markLines(" ", old.slice(start, head)),
    markLines("-", old.slice(head, old.length - tail)),
    markLines("+", next.slice(head, next.length - tail)),
    markLines(" ", old.slice(old.length - tail, old.length - cut)),
  ].join("");
};

const textHunks = (before: string, after: string): string => {
  const patch =
    before && after && structuredPatch("", "", before, after, "", "", { context: contextLines, maxEditLength });
  if (!patch) return coarseHunk(before, after);
  return patch.hunks
    .map(({ oldStart, oldLines, newStart, newLines, lines }) => {
      return `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@\n${lines.join("\n")}\n`;
    })
    .join("");
};

/** Anything but UTF-8 goes as binary, so that the patch itself is always text. */
const isText = (bytes: Buffer): boolean => !bytes.includes(0) && isUtf8(bytes);

const filePatch = (path: string, before: Side | undefined, after: Side | undefined): string => {
  const [from, to] = [quote(`a/${path}`), quote(`b/${path}`)];
  const [old, next] = [before?.bytes ?? empty, after?.bytes ?? empty];
  const sameMode = before?.mode === after?.mode;
  let header = `diff --git ${from} ${to}\n`;
  if (!before) header += `new file mode ${after?.mode}\n`;
  else if (!after) header += `deleted file mode ${before.mode}\n`;
  else if (!sameMode) header += `old mode ${before.mode}\nnew mode ${after.mode}\n`;
  if (old.equals(next)) return sameMode ? "" : header;
  header += `index ${objectId(before)}..${objectId(after)}${sameMode ? ` ${after?.mode}` : ""}\n`;
  if (!isText(old) || !isText(next)) return `${header}GIT binary patch\n${binaryHunk(next)}${binaryHunk(old)}`;
  const label = (name: string, side?: Side) => (!side ? "/dev/null" : name.includes(" ") ? `${name}\t` : name);
  return `${header}--- ${label(from, before)}\n+++ ${label(to, after)}\n${textHunks(old.toString(), next.toString())}`;
};

/** The changes as `git diff --binary` would give them, with paths from `root`. git knows no mode bit but "executable". */
export const formatPatch = (root: string, changes: ReadonlyArray<Change>, pack: Pack): string => {
  const sideOf = (state: FileState | undefined) => state && { mode: gitMode(state), bytes: pack.read(state) };
  return changes
    .map((change) => {
      const [path, before, after] = [relative(root, change.path), asFile(change.before), asFile(change.after)];
      if (!before && !after) return "";
      return before && after && isLink(before) !== isLink(after)
        ? filePatch(path, sideOf(before), undefined) + filePatch(path, undefined, sideOf(after))
        : filePatch(path, sideOf(before), sideOf(after));
    })
    .join("");
};
