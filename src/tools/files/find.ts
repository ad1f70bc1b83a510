import * as Effect from "effect/Effect";
import { textOutput } from "../define.ts";
import { cannot, type FileTool } from "./call.ts";
import { fitPage, withNotes } from "./excerpt.ts";
import { startSearch } from "./ripgrep.ts";

const fileLimit = 100_000;
const shownFiles = 1000;

export const run: FileTool<{ readonly pattern: string }> = ({ pattern }, call) =>
  Effect.gen(function* () {
    const search = yield* startSearch(call, pattern);
    const names = yield* search.list(["--files"], fileLimit);
    const overflowed = names.length > fileLimit;
    const total = overflowed ? `more than ${fileLimit}` : names.length;
    const advice = "Narrow the pattern or path";
    if (call.fromCell) {
      if (!overflowed) return { content: [], value: names.map((name) => search.shown(name)) };
      return yield* cannot(`search ${call.name}`, `${total} files match. ${advice}`);
    }
    const rows = fitPage(names.slice(0, shownFiles).map((name) => search.shown(name)));
    return textOutput(
      withNotes(rows.join("\n") || "No files match.", [
        rows.length < names.length && `Only ${rows.length} of ${total} files are shown. ${advice}.`,
        ...search.notes(names.length === 0),
      ]),
    );
  });
