import { isAlias, isMap, isScalar, parseDocument } from "yaml";
import type { Fields } from "./front-matter.ts";

/** Any front matter. Every scalar is text, so `name: 007` keeps its zeros. `line` counts from the top of the file. */
export const parseYamlFields = (frontMatter: string): Fields | { readonly line: number; readonly problem: string } => {
  const document = parseDocument(frontMatter, { schema: "failsafe", prettyErrors: false });
  const [error] = document.errors;
  if (error) {
    const line = frontMatter.trimEnd().slice(0, error.pos[0]).split("\n").length + 1;
    return { line, problem: `the front matter is not valid YAML (${error.message})` };
  }
  if (document.contents === null) return new Map();
  if (!isMap(document.contents)) return { line: 2, problem: "the front matter must be lines of `key: value`" };
  return new Map(
    document.contents.items.map(({ key, value }) => {
      const node = isAlias(value) ? value.resolve(document) : value;
      return [String(key), isScalar(node) ? String(node.value).trim() : null];
    }),
  );
};
