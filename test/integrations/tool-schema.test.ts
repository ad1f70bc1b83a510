import fc from "fast-check";
import { expect, it } from "vitest";
import { argumentCheck } from "../../src/integrations/check-arguments.ts";
import { typeOf } from "../../src/integrations/code/signatures.ts";
import { mcpToolName } from "../../src/integrations/mcp/names.ts";
import { portableSchema, toolNamePattern } from "../../src/integrations/tool-schema.ts";

it("gives any servers' tools distinct names that providers take", () => {
  const name = fc.oneof(fc.string({ unit: "binary", maxLength: 80 }), fc.constantFrom("a.b", "a_b", "a__b", "a", "b"));
  const tools = fc.uniqueArray(fc.tuple(name, name), { selector: (pair) => JSON.stringify(pair) });
  const property = fc.property(tools, (pairs) => {
    const taken = new Set<string>();
    for (const [server, tool] of pairs) taken.add(mcpToolName(server, tool, taken));
    expect([...taken].filter((given) => toolNamePattern.test(given))).toHaveLength(pairs.length);
  });
  fc.assert(property, { seed: 1 });
});

it("makes a schema portable without touching properties that are named like keywords", () => {
  const schema = {
    $schema: "http://json-schema.org/draft-07/schema#",
    properties: { required: { type: "boolean" }, pair: { type: "array", items: [{ type: "string" }] } },
    oneOf: [{ properties: { list: { type: ["array", "null"] } } }],
  };
  expect(portableSchema(schema)).toEqual({
    type: "object",
    properties: {
      required: { type: "boolean" },
      pair: { type: "array", prefixItems: [{ type: "string" }], items: {} },
      list: { type: ["array", "null"], items: {} },
    },
  });
});

it("takes null for an argument that is left out, unless the schema has a use for it", () => {
  const check = argumentCheck({ properties: { a: { type: "string" }, b: { enum: [null, 1] } } });
  expect(check({ a: null })).toEqual({ args: {} });
  expect(check({ b: null })).toEqual({ args: { b: null } });
  expect(check({ b: 2 })).toEqual({ problem: "b must be equal to one of the allowed values: [null,1]" });
});

it("writes a schema as a type", () => {
  const properties = {
    "a-b": { type: "array", items: { enum: ["x", 1] } },
    n: { type: ["integer", "null"], description: "Lines" },
  };
  expect(typeOf({ type: "object", properties, required: ["n"] })).toBe(
    '{"a-b"?: Array<"x" | 1>, /** Lines */ n: number | null}',
  );
});
