// A tool. Try it: zi --extension word-count.ts "How long is README.md?"
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import type { ExtensionApi } from "zi/extension";

export default (zi: ExtensionApi) => {
  zi.registerTool<{ path: string }>({
    name: "word_count",
    description: "Count the lines and words of a text file.",
    parameters: { type: "object", properties: { path: { type: "string" } }, required: ["path"] },
    readOnly: true,
    execute: async ({ path }, { cwd, signal }) => {
      const text = await readFile(resolve(cwd, path), { encoding: "utf8", signal });
      return { lines: text.match(/.*\n|.+/g)?.length ?? 0, words: text.match(/\S+/g)?.length ?? 0 };
    },
  });
};
