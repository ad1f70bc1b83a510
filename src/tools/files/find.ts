import { StringDecoder } from "node:string_decoder";
import * as Effect from "effect/Effect";
import { textOutput } from "../define.ts";
import { cannot, type FileTool } from "./call.ts";
import { fitPage, withNotes } from "./excerpt.ts";
import { ripgrep, unreadableNote } from "./ripgrep.ts";

const fileLimit = { model: 1000, cell: 100_000 };

export const run: FileTool<{ readonly pattern: string }> = ({ pattern }, call) =>
  Effect.gen(function* () {
    const paths: Array<string> = [];
    const decoder = new StringDecoder();
    let unfinished = "";
    const readAll = yield* ripgrep(call, {
      arguments: ["--files"],
      glob: pattern,
      consume: (chunk, admit) => {
        const names = (unfinished + decoder.write(chunk)).split("\0");
        unfinished = names.pop() ?? "";
        for (const path of names.map(admit)) if (path) paths.push(path);
        return paths.length <= fileLimit.cell;
      },
    });
    paths.sort();
    const overflowed = paths.length > fileLimit.cell;
    const total = overflowed ? `more than ${fileLimit.cell}` : paths.length;
    const advice = "Narrow the pattern or path";
    if (call.fromCell) {
      if (!overflowed) return { content: [], value: paths };
      return yield* cannot(`search ${call.name}`, `${total} files match. ${advice}`);
    }
    const rows = fitPage(paths.slice(0, fileLimit.model));
    return textOutput(
      withNotes(rows.join("\n") || "No files match.", [
        rows.length < paths.length && `Only ${rows.length} of ${total} files are shown. ${advice}.`,
        !readAll && unreadableNote,
      ]),
    );
  });
