import { fileURLToPath } from "node:url";
import { type Child, call, type Json, type Provider } from "../support/index.ts";

export const fromRoot = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export const cell = (code: string) => call("code", { code });

/** Every tool result that the provider was sent, in order. */
export const toolResults = (provider: Provider) => provider.requests.flatMap((request) => request.lastToolResults);

export const toolNames = (provider: Provider, index = 0): string[] =>
  provider.request(index).body.tools.map((tool: Json) => tool.function?.name ?? tool.name);

let lastId = 0;

/** Sends an RPC request and gives its response. */
export const rpc = (child: Child, method: string, params?: object) => {
  const id = `${++lastId}`;
  child.send({ version: 1, id, method, params });
  return child.waitForEvent((frame) => frame.type === "response" && frame.id === id);
};
