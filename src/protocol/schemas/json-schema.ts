import * as JSONSchema from "effect/JSONSchema";
import type * as Schema from "effect/Schema";

/** A self-contained JSON Schema that admits unknown fields, since readers ignore them. */
export const toJsonSchema = (schema: Schema.Schema.Any): Readonly<Record<string, unknown>> => {
  const definitions = {};
  const root = JSONSchema.fromAST(schema.ast, {
    definitions,
    additionalPropertiesStrategy: "allow",
    topLevelReferenceStrategy: "skip",
  });
  const whole = { $schema: "http://json-schema.org/draft-07/schema#", ...root, $defs: definitions };
  // Effect gives every "any value" the same $id, which validators take for a clash.
  return JSON.parse(JSON.stringify(whole, (key, value) => (key === "$id" ? undefined : value)));
};
