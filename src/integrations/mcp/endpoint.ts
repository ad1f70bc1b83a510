import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type * as Effect from "effect/Effect";
import { resolveUserPath } from "../../platform/paths.ts";
import type { ChildSpec } from "../../protocol/services/children.ts";
import type { Environment } from "../../protocol/services/process.ts";
import type { ServerEntry } from "./config.ts";

export type Endpoint =
  | ({ readonly kind: "stdio" } & ChildSpec)
  | { readonly kind: "http"; readonly url: URL; readonly headers: Readonly<Record<string, string>> };

/** An open way to a server. */
export interface Link {
  readonly transport: Transport;
  /** What a failed request comes down to. */
  readonly explain: (error: unknown) => Effect.Effect<string>;
}

// Enough to find programs, speak the user's language and reach the network. The rest must be declared.
const baseVariables =
  /^(HOME|LOGNAME|USER|PATH|SHELL|TERM|TMPDIR|TZ|LANG|LC_\w+|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|(HTTPS?|NO)_PROXY|(https?|no)_proxy)$/;

const reference = /\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^}]*))?\}/g;

/** Where and how to reach a server. It throws what is wrong with the entry. */
export const endpointOf = (
  entry: ServerEntry,
  from: { readonly cwd: string; readonly home: string; readonly env: Environment },
): Endpoint => {
  const expand = (value: string | number | boolean): string =>
    `${value}`.replace(reference, (_, name: string, fallback: string | undefined) => {
      const found = fallback === undefined ? from.env[name] : from.env[name] || fallback;
      if (found === undefined) throw new Error(`it needs the variable ${name}, which is not set`);
      return found;
    });
  const expandAll = (values: ServerEntry["env"] = {}) =>
    Object.fromEntries(Object.entries(values).map(([name, value]) => [name, expand(value)]));
  const expandPath = (value: string | number) => expand(value).replace(/^~(?=\/|$)/, () => from.home);

  if (entry.type === "sse") throw new Error("zi does not speak the old SSE transport; use its streamable HTTP URL");
  if (entry.url !== undefined) {
    const url = expand(entry.url);
    if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) throw new Error('its "url" is not an http or https URL');
    if (new URL(url).username) throw new Error('its "url" has credentials, which belong in "headers"');
    return { kind: "http", url: new URL(url), headers: expandAll(entry.headers) };
  }
  if (!entry.command) throw new Error('it has neither a "command" nor a "url"');
  const base = Object.entries(from.env).filter(([name]) => baseVariables.test(name));
  return {
    kind: "stdio",
    command: [entry.command, ...(entry.args ?? [])].map(expandPath),
    cwd: resolveUserPath(expand(entry.cwd ?? "."), from),
    env: { ...Object.fromEntries(base), ...expandAll(entry.env) },
  };
};
