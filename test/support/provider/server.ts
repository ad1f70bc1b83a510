import { once } from "node:events";
import * as http from "node:http";
import * as https from "node:https";
import type { AddressInfo } from "node:net";
import { type Dialect, quirks } from "./dialects.ts";
import { Issuer } from "./issuer.ts";
import { Request } from "./request.ts";
import { estimateTokens, sendError, sendJson, sendStream, settle, usageOf } from "./respond.ts";
import { problemsOf } from "./rules.ts";
import { type Api, apis, type HttpError, partsOf, type ReplyParts, type Script } from "./script.ts";
import { wires } from "./wire/index.ts";
import { type Context, Frames } from "./wire/wire.ts";

export const fakeKey = "sk-scripted-0123456789abcdefghij";

export interface ProviderOptions {
  /** The key that requests must carry, `fakeKey` by default. `null` takes any or none. */
  readonly apiKey?: string | null;
  readonly dialect?: Dialect;
  /** What GET /v1/models lists, `["m"]` by default. `null` answers 404. */
  readonly models?: readonly (string | { readonly id: string; readonly [field: string]: unknown })[] | null;
  /** JSON to serve at other paths, such as a local server's `/props`. */
  readonly routes?: Readonly<Record<string, unknown>>;
  /** In tokens of four bytes. A larger request gets the API's overflow error and uses up no reply. */
  readonly contextWindow?: number;
  readonly tls?: { readonly key: string | Buffer; readonly cert: string | Buffer };
  /** `false` keeps `requests` empty, for soak tests. */
  readonly retain?: boolean;
  /** `false` checks the key alone and parses nothing, for benchmarks. */
  readonly strict?: boolean;
}

export interface Provider {
  /** The origin, without a path. */
  readonly url: string;
  readonly port: number;
  /** The base URL in the form that the API's SDK takes. */
  baseUrl(api: Api): string;
  /** Model requests in order of arrival, rejected ones included. */
  readonly requests: Request[];
  readonly requestCount: number;
  /** The n-th request (from the end when negative). Throws if there is none. */
  request(index: number): Request;
  /** Everything else that was asked for, as `GET /v1/models`. */
  readonly otherRequests: string[];
  readonly violations: string[];
  /** Returns the violations and forgets them, for a test that expects some. */
  takeViolations(): string[];
  /** Replaces the script and starts it from its first reply. */
  setScript(script: Script): void;
  close(): Promise<void>;
}

function keyProblem(
  { authorization, "x-api-key": header }: http.IncomingHttpHeaders,
  api: Api | undefined,
  key: string,
) {
  const headerKey = api === undefined || api === "anthropic-messages" ? header : undefined;
  if (authorization === `Bearer ${key}` || headerKey === key) return undefined;
  return authorization || headerKey ? "wrong API key" : "missing API key";
}

function render(reply: ReplyParts, request: Request, context: Context): Frames {
  if (!reply.raw) {
    const usage = usageOf(reply, request.bytes);
    return wires[request.api].render(reply, { ...context, model: request.body.model, usage });
  }
  const frames = new Frames();
  for (const piece of reply.raw) frames.delta(piece);
  return frames;
}

export async function startProvider(initialScript: Script, options: ProviderOptions = {}): Promise<Provider> {
  const { apiKey = fakeKey, dialect = "generic", models = ["m"], retain = true, strict = true } = options;
  const context: Context = { dialect, issuer: new Issuer() };
  const requests: Request[] = [];
  const otherRequests: string[] = [];
  const violations: string[] = [];
  let script = initialScript;
  let nextReply = 0;
  let requestCount = 0;

  const reject = (status: number, problems: string[], subject = `request ${requestCount - 1}`): HttpError => {
    violations.push(...problems.map((problem) => `${subject}: ${problem}`));
    return { status, message: problems.join("; "), ...(status === 401 && { code: "invalid_api_key" }) };
  };

  async function replyTo(request: Request): Promise<ReplyParts> {
    const badKey = apiKey !== null && keyProblem(request.headers, request.api, apiKey);
    if (badKey) return { http: reject(401, [badKey]) };
    const problems = strict ? problemsOf(request, context) : [];
    if (problems.length > 0) return { http: reject(quirks[dialect].rejectionStatus ?? 400, problems) };
    const { contextWindow = Number.POSITIVE_INFINITY } = options;
    const tokens = estimateTokens(request.bytes);
    if (tokens > contextWindow) return { http: wires[request.api].overflow(tokens, contextWindow) };
    const index = nextReply++;
    const entry = typeof script === "function" ? script : script[index];
    if (entry === undefined) return { http: reject(400, [`the script ended after ${script.length} replies`]) };
    return partsOf(typeof entry === "function" ? await entry(request, index) : entry);
  }

  async function serveModel(request: Request, response: http.ServerResponse): Promise<void> {
    const wire = wires[request.api];
    requestCount++;
    if (retain) requests.push(request);
    try {
      const reply = await replyTo(request);
      await settle(reply.wait);
      if (reply.http) sendError(response, wire, reply.http);
      else await sendStream(response, wire, render(reply, request, context), reply);
    } catch (error) {
      const failure = reject(400, [String(error)], "the script threw");
      if (response.headersSent) response.destroy();
      else sendError(response, wire, failure);
    }
  }

  function serveOther({ method, headers }: http.IncomingMessage, path: string, response: http.ServerResponse): void {
    const subject = `${method} ${path}`;
    const fail = (error: HttpError) => sendError(response, wires["openai-chat"], error);
    const badKey = apiKey !== null && keyProblem(headers, undefined, apiKey);
    otherRequests.push(subject);
    if (options.routes?.[path] !== undefined) sendJson(response, 200, options.routes[path]);
    else if (/\/(completions|responses|messages)$/.test(path)) fail(reject(404, ["no such endpoint"], subject));
    else if (path !== "/v1/models" || models === null) fail({ status: 404 });
    else if (badKey) fail(reject(401, [badKey], subject));
    else {
      const data = models.map((model) => ({ object: "model", ...(typeof model === "string" ? { id: model } : model) }));
      sendJson(response, 200, { object: "list", data, has_more: false });
    }
  }

  const listener: http.RequestListener = (incoming, response) => {
    const chunks: Buffer[] = [];
    const closed = new Promise<void>((resolve) => response.once("close", resolve));
    incoming.on("data", (chunk) => chunks.push(chunk));
    incoming.on("end", () => {
      const { headers, method, url = "/" } = incoming;
      const path = url.replace(/\?.*/, "");
      const api = apis.find((candidate) => method === "POST" && wires[candidate].path === path);
      if (api) serveModel(new Request({ api, path: url, headers, chunks, closed, read: wires[api].read }), response);
      else serveOther(incoming, path, response);
    });
  };

  const server = options.tls ? https.createServer(options.tls, listener) : http.createServer(listener);
  // On a busy machine, closing an idle connection would race with the client's next request.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  const url = `${options.tls ? "https" : "http"}://127.0.0.1:${port}`;

  return {
    url,
    port,
    baseUrl: (api) => (api === "anthropic-messages" ? url : `${url}/v1`),
    requests,
    get requestCount() {
      return requestCount;
    },
    request(index) {
      const request = requests.at(index);
      if (!request) throw new Error(`There is no request ${index}: the provider holds ${requests.length}.`);
      return request;
    },
    otherRequests,
    violations,
    takeViolations: () => violations.splice(0),
    setScript(next) {
      script = next;
      nextReply = 0;
    },
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
