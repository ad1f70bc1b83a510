import fc from "fast-check";
import { expect, it } from "vitest";
import { parsePlainFields, splitFrontMatter } from "../../src/resources/front-matter.ts";
import { parseYamlFields } from "../../src/resources/front-matter-yaml.ts";

const pick = fc.constantFrom;
const piece = fc.oneof(
  { weight: 6, arbitrary: pick("a", "word", " ", "é", "007", "null", "x y") },
  pick(..."-?:,[]{}#&*!|>'\"%@`\\~.\t\u00a0\u2028\u0085\ufeff\0", ": ", " #", "''", "- ", "---"),
);
const text = fc.array(piece, { maxLength: 5 }).map((pieces) => pieces.join(""));
const value = fc.oneof(
  text,
  text.map((inner) => `"${inner}"`),
  text.map((inner) => `'${inner}'`),
);
const indented = (line: fc.Arbitrary<string>) =>
  fc
    .array(fc.tuple(pick("  ", "  ", "  ", "  ", " ", "    "), line), { minLength: 1, maxLength: 3 })
    .map((rows) => rows.map((row) => `\n${row.join("")}`).join(""));
const key = pick("name", "description", "a-b", "model", "x_1", "license");
const pair = fc.tuple(key, pick(": ", ": ", ":  ", ":"), value).map((parts) => parts.join(""));
const entry = fc.oneof(
  { weight: 4, arbitrary: pair },
  fc.tuple(key, pick(": >", ": >-", ": |", ": |-", ": a"), indented(text)).map((parts) => parts.join("")),
  fc
    .tuple(
      key,
      pick(":"),
      indented(
        fc.oneof(
          pair,
          value.map((item) => `- ${item}`),
        ),
      ),
    )
    .map((parts) => parts.join("")),
  pick("", "# note", "  # note", "  stray"),
);

it("reads plain front matter exactly as the YAML parser does", () => {
  let handled = 0;
  fc.assert(
    fc.property(fc.array(entry, { maxLength: 3 }), (entries) => {
      const frontMatter = entries.map((line) => `${line}\n`).join("");
      const plain = parsePlainFields(frontMatter);
      if (!plain) return;
      handled++;
      expect(plain).toEqual(parseYamlFields(frontMatter));
    }),
    { seed: 1, numRuns: 3000 },
  );
  expect(handled).toBeGreaterThan(500);
});

it.each([
  ["description: Use when: it's a PDF # note", { description: "Use when: it's a PDF" }],
  ["argument-hint: [file] [line]", { "argument-hint": "[file] [line]" }],
  ['description: >-\n  one\n  two\nmetadata:\n  version: "1.0"', { description: "one two", metadata: null }],
])("reads %j without the YAML parser", (lines, fields) => {
  expect(Object.fromEntries(parsePlainFields(splitFrontMatter(`---\n${lines}\n---`)?.frontMatter ?? "") ?? [])).toEqual(
    fields,
  );
});
