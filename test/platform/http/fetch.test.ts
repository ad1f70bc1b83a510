import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { gzipSync } from "node:zlib";
import { expect, it, onTestFinished, vi } from "vitest";
import { fetch } from "../../../src/platform/http/fetch.ts";
import { proxyFor } from "../../../src/platform/http/route.ts";

async function serve(listener: RequestListener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

it("gives standard responses, decompressed, over one connection", async () => {
  const sockets = new Set<Socket>();
  const url = await serve(async (request, response) => {
    sockets.add(request.socket);
    const body = Buffer.concat(await request.toArray());
    if (body.length === 0) response.writeHead(204).end();
    else
      response.writeHead(200, { "content-encoding": "gzip", "x-seen": request.headers["x-sent"] }).end(gzipSync(body));
  });

  const response = await fetch(url, { method: "POST", headers: new Headers({ "X-Sent": "1" }), body: '{"é":1}' });

  expect(response).toBeInstanceOf(Response);
  expect([response.headers.get("x-seen"), await response.json()]).toEqual(["1", { é: 1 }]);
  expect((await fetch(url)).status).toBe(204);
  expect(sockets.size).toBe(1);
});

it("repeats a request that met a stale connection, and no other", async () => {
  const used = new Set<Socket>();
  let requests = 0;
  const url = await serve((request, response) => {
    requests++;
    if (used.has(request.socket) || request.url === "/drop") request.socket.destroy();
    else response.end("fresh");
    used.add(request.socket);
  });
  await expect(fetch(`${url}/drop`)).rejects.toThrow("socket hang up");
  expect([await (await fetch(url)).text(), await (await fetch(url)).text(), requests]).toEqual(["fresh", "fresh", 4]);
});

it("follows a redirect only within the origin", async () => {
  const other = await serve((_request, response) => response.end("other"));
  const url = await serve((request, response) => {
    const location = { "/near": "/end", "/far": other }[request.url ?? ""];
    response.writeHead(location ? 307 : 200, location ? { location } : {}).end(request.method);
  });
  expect(await (await fetch(`${url}/near`, { method: "POST" })).text()).toBe("POST");
  expect((await fetch(`${url}/far`)).status).toBe(307);
});

it("ends a body that is being read when the signal fires", async () => {
  const url = await serve((_request, response) => response.write("start"));
  const controller = new AbortController();
  const reading = (await fetch(url, { signal: controller.signal })).text();
  controller.abort();
  await expect(reading).rejects.toThrow(/abort/i);
});

it("chooses no proxy on another machine for loopback, and refuses one that is not HTTP", () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const name of ["no_proxy", "NO_PROXY"]) vi.stubEnv(name, "");
  vi.stubEnv("http_proxy", "proxy.invalid:3128");
  vi.stubEnv("https_proxy", "socks5://proxy.invalid");
  expect(proxyFor(new URL("http://provider.invalid"))?.href).toBe("http://proxy.invalid:3128/");
  expect(proxyFor(new URL("http://localhost:11434"))).toBeUndefined();
  expect(() => proxyFor(new URL("https://provider.invalid"))).toThrow("http://");
});
