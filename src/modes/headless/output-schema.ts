import { Ajv, type ErrorObject, type Options } from "ajv";
import { Ajv2019 } from "ajv/dist/2019.js";
import { Ajv2020 } from "ajv/dist/2020.js";
import * as Effect from "effect/Effect";
import { parseJsonText } from "../../platform/json-file.ts";
import { decodeText } from "../../platform/text.ts";
import { messageOf, ZiError } from "../../protocol/errors.ts";
import { JsonObject } from "../../protocol/schemas/messages.ts";
import type { OutputContract } from "../../protocol/services/session.ts";
import type { JsonSchema } from "../../protocol/services/tools.ts";
import { readNamedFile } from "../attachments.ts";

const options: Options = { strict: false, allErrors: true, validateFormats: false, logger: false };
const problemsShown = 10;

const compile = ({ $schema, ...schema }: JsonSchema) => {
  const Dialect = /draft-0/.test(`${$schema}`) ? Ajv : /2019/.test(`${$schema}`) ? Ajv2019 : Ajv2020;
  return new Dialect(options).compile(schema);
};

const describe = ({ instancePath, message, params }: ErrorObject): string => {
  const detail = params.additionalProperty ?? params.allowedValues;
  return `${instancePath || "the value"} ${message}${detail === undefined ? "" : ` (${JSON.stringify(detail)})`}`;
};

// JSON cannot hold a raw line break in a string, so a line that starts with a fence is never part of the value.
const unfenced = (answer: string): string => /^ *```[^\n]*\n(.*?)\n *```/ms.exec(answer)?.[1] ?? answer;

export const readOutputContract = (path: string): Effect.Effect<OutputContract, ZiError> =>
  Effect.gen(function* () {
    const text = decodeText(yield* readNamedFile(path));
    const invalid = (problem: string) =>
      new ZiError({ code: "invalid_input", message: `${path} is not a usable JSON Schema: ${problem}.` });
    if (text.trim() === "") return yield* invalid("it is empty");
    const schema = yield* parseJsonText(path, text, JsonObject);
    const validate = yield* Effect.try({ try: () => compile(schema), catch: (error) => invalid(messageOf(error)) });
    return {
      schema,
      check: (answer) => {
        let value: unknown;
        try {
          value = JSON.parse(unfenced(answer));
        } catch (error) {
          return { problem: `it is not JSON (${messageOf(error)})` };
        }
        return validate(value)
          ? { value }
          : { problem: (validate.errors ?? []).slice(0, problemsShown).map(describe).join("; ") };
      },
    };
  });
