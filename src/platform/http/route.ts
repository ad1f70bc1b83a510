import * as http from "node:http";
import { urlToHttpOptions } from "node:url";
import { getProxyForUrl } from "proxy-from-env";

/** How a request leaves the machine: directly, through a proxy, or through a proxy's tunnel. */
export interface Route {
  readonly request: typeof http.request;
  readonly options: http.RequestOptions;
  readonly headers?: Readonly<Record<string, string>>;
}

// Routers forget idle connections without a word, so the pool forgets them first.
const pooling = { keepAlive: true, timeout: 60_000 };
const agents = new Map<string, http.Agent>();

const pooled = (name: string, create: () => http.Agent): http.Agent => {
  const agent = agents.get(name) ?? create();
  agents.set(name, agent);
  return agent;
};

export const isLoopback = (url: URL): boolean => /^(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\])$/.test(url.hostname);

/** The proxy that the environment names for a URL. One on another machine could not reach this one's loopback. */
export const proxyFor = (url: URL): URL | undefined => {
  const value = getProxyForUrl(url.href);
  if (!value) return undefined;
  const proxy = URL.canParse(value) ? new URL(value) : undefined;
  if (isLoopback(url) && !(proxy && isLoopback(proxy))) return undefined;
  if (!proxy || !/^https?:$/.test(proxy.protocol)) {
    throw new Error("the proxy variable must hold an http:// or https:// URL");
  }
  return proxy;
};

const direct = async (url: URL): Promise<Route> => {
  const { request, Agent } = url.protocol === "https:" ? await import("node:https") : http;
  return { request, options: { ...urlToHttpOptions(url), agent: pooled(url.protocol, () => new Agent(pooling)) } };
};

const tunnelled = async (url: URL, proxy: URL): Promise<Route> => {
  const { request, options } = await direct(url);
  const [{ HttpsProxyAgent }, tls] = await Promise.all([import("https-proxy-agent"), import("node:tls")]);
  const agent = pooled(`${proxy.href} ${url.hostname}`, () => {
    const created = new HttpsProxyAgent(proxy, pooling);
    // Left to itself, the agent has the certificate of a server that goes by its IP address checked against "localhost".
    // The check is the agent's, because newer versions of Node reuse no connection of a request that brings its own.
    created.options.checkServerIdentity = (_name, certificate) =>
      tls.checkServerIdentity(options.hostname ?? "", certificate);
    return created;
  });
  return { request, options: { ...options, agent } };
};

export const routeTo = async (url: URL): Promise<Route> => {
  const proxy = proxyFor(url);
  if (!proxy) return direct(url);
  if (url.protocol === "https:") return tunnelled(url, proxy);
  // Proxies commonly tunnel to port 443 alone, so plain HTTP is forwarded instead.
  const { request, options } = await direct(proxy);
  return {
    request,
    options: { ...options, auth: urlToHttpOptions(url).auth, path: url.origin + url.pathname + url.search },
    headers: {
      host: url.host,
      ...(options.auth && { "proxy-authorization": `Basic ${Buffer.from(options.auth).toString("base64")}` }),
    },
  };
};
