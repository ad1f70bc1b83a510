import * as Effect from "effect/Effect";
import * as Schema from "effect/Schema";
import { readVersionedFile } from "../platform/versioned-file.ts";
import type { ZiError } from "../protocol/errors.ts";
import type { Decisions } from "./trust.ts";

export const TrustFile: Schema.Schema<{ readonly version?: 1; readonly projects?: Decisions }> = Schema.Struct({
  version: Schema.optional(Schema.Literal(1)),
  projects: Schema.optional(Schema.Record({ key: Schema.String, value: Schema.Literal("trusted", "untrusted") })),
});

export const readStore = (path: string): Effect.Effect<Decisions, ZiError> =>
  Effect.map(readVersionedFile(path, TrustFile), ({ value }) => value.projects ?? {});
