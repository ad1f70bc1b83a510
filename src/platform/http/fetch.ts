import { Readable } from "node:stream";
import { type HttpResponse, send } from "./send.ts";

const redirectLimit = 5;

const toResponse = (url: URL, { status, headers, body }: HttpResponse): Response => {
  const hasBody = ![204, 205, 304].includes(status);
  if (!hasBody) body.resume();
  const response = new Response(hasBody ? (Readable.toWeb(body) as ReadableStream) : null, {
    status,
    headers: Object.entries(headers).flatMap(([name, values = []]) => [values].flat().map((value) => [name, value])),
  });
  return Object.defineProperty(response, "url", { value: url.href });
};

/**
 * The standard `fetch`, on zi's connections and proxies. It follows only the redirects that keep the method and the
 * origin, because any header may hold a key. Its `Response` loads undici, so hot paths use `send`.
 */
export const fetch = async (input: string | URL | Request, init?: RequestInit): Promise<Response> => {
  const request = new Request(input, init);
  const outgoing = {
    method: request.method,
    headers: Object.fromEntries(request.headers),
    body: request.body ? new Uint8Array(await request.arrayBuffer()) : undefined,
    // A Request's own signal stops following the caller's once the Request is collected.
    signal: init?.signal ?? request.signal,
  };
  const repeatable = request.method === "GET" ? [301, 302, 303, 307, 308] : [307, 308];
  let url = new URL(request.url);
  for (let redirects = 0; ; redirects++) {
    const response = await send(url, outgoing);
    const { location } = response.headers;
    const next = location && repeatable.includes(response.status) ? new URL(location, url) : undefined;
    if (request.redirect !== "follow" || next?.origin !== url.origin || redirects === redirectLimit) {
      return toResponse(url, response);
    }
    response.body.resume();
    url = next;
  }
};
