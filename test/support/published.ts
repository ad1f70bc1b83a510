import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { Ajv, type ValidateFunction } from "ajv";
import type { Json } from "./json.ts";

const ajv = new Ajv({ strictTypes: false });
const schemas = new Map<string, Promise<Json>>();
const validators = new Map<string, ValidateFunction>();

/** Published schemas admit future fields. Today's output must need none. */
export const closed = (schema: object): Json =>
  JSON.parse(JSON.stringify(schema).replaceAll('"additionalProperties":true', '"additionalProperties":false'));

/** Each schema is asked for and compiled once in a worker. With `method`, it is the schema of that method's result. */
async function validate(ziPath: string, value: Json, name: string, method = ""): Promise<void> {
  if (!schemas.has(name)) {
    const printed = promisify(execFile)(process.execPath, [ziPath, "schema", name], { env: {} });
    schemas.set(
      name,
      printed.then(({ stdout }) => closed(JSON.parse(stdout))),
    );
  }
  const schema = await schemas.get(name);
  const fits =
    validators.get(name + method) ??
    ajv.compile(method ? { $defs: schema.$defs ?? {}, ...schema.properties[method].properties.result } : schema);
  validators.set(name + method, fits);
  if (fits(value)) return;
  const shown = JSON.stringify(value)?.slice(0, 1000);
  throw new Error(`This does not fit zi schema ${name} ${method}: ${shown}\n${ajv.errorsText(fits.errors)}`);
}

/** If `stdout` is that of JSON or RPC mode, holds each whole line to what `zi schema` publishes. */
export async function assertPublished(ziPath: string, stdout: string): Promise<void> {
  const isRpc = stdout.startsWith('{"version":1,"sequence":');
  if (!isRpc && !stdout.startsWith('{"type":"session",')) return;
  for (const [index, line] of stdout.split("\n").slice(0, -1).entries()) {
    const value = JSON.parse(line);
    await validate(ziPath, value, isRpc ? "rpc" : "events");
    if (isRpc && value.sequence !== index + 1) throw new Error(`Frame ${index + 1} has sequence ${value.sequence}.`);
    if (value.ok) await validate(ziPath, value.result, "rpc-methods", value.method);
  }
}
