import * as Schema from "effect/Schema";
import * as M from "../models.ts";

export const ThinkingLevel: Schema.Schema<M.ThinkingLevel> = Schema.Literal(...M.thinkingLevels);

export const ModelDescriptor: Schema.Schema<M.ModelDescriptor> = Schema.Struct({
  provider: Schema.String,
  id: Schema.String,
  contextWindow: Schema.Number,
  maxTokens: Schema.Number,
  input: Schema.Array(Schema.Literal("text", "image")),
  thinkingLevels: Schema.Array(ThinkingLevel),
  cost: Schema.NullOr(
    Schema.Struct({ input: Schema.Number, output: Schema.Number, cacheRead: Schema.Number, cacheWrite: Schema.Number }),
  ),
});
