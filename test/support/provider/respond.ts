import { type ServerResponse, STATUS_CODES } from "node:http";
import { type Fault, type HttpError, listOf, type ReplyParts, type Usage, type Wait } from "./script.ts";
import type { Frames, Wire } from "./wire/wire.ts";

const keepAliveIntervalMs = 20;

export const estimateTokens = (bytes: number): number => Math.ceil(bytes / 4);

export function usageOf(reply: ReplyParts, requestBytes: number): Usage {
  const said = [reply.thinking, reply.text, ...(reply.calls ?? []).map((call) => call.arguments)].flatMap(listOf);
  const output = estimateTokens(Buffer.byteLength(said.join("")));
  return { input: estimateTokens(requestBytes), output, cacheRead: 0, cacheWrite: 0, ...reply.usage };
}

export const settle = async (wait: Wait | undefined): Promise<unknown> => (typeof wait === "function" ? wait() : wait);

export function sendJson(response: ServerResponse, status: number, body: unknown, headers: object = {}): void {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(typeof body === "string" ? body : JSON.stringify(body));
}

export function sendError(response: ServerResponse, wire: Wire, error: HttpError): void {
  const body = error.body ?? wire.errorBody({ message: STATUS_CODES[error.status] ?? "Overloaded", ...error });
  sendJson(response, error.status, body, error.headers);
}

function misbehave(response: ServerResponse, wire: Wire, fault: Fault): void {
  if (typeof fault === "object") response.end(wire.errorEvent(fault.type, fault.message));
  else if (fault === "cut") response.end();
  else if (fault === "reset") response.socket?.end();
  else if (fault === "keep-alive" && !response.destroyed) {
    const timer = setInterval(() => response.write(wire.keepAlive), keepAliveIntervalMs);
    response.once("close", () => clearInterval(timer));
  }
}

export async function sendStream(response: ServerResponse, wire: Wire, frames: Frames, reply: ReplyParts) {
  response.writeHead(200, { "content-type": "text/event-stream", "cache-control": "no-cache" });
  const breakAt = frames.breaks[reply.afterDeltas ?? -1] ?? frames.breaks.at(-1);
  for (const frame of frames.all.slice(0, breakAt)) response.write(frame);
  if (reply.pause || reply.fault) response.flushHeaders();
  if (reply.pause) await settle(reply.pause);
  if (reply.fault) return misbehave(response, wire, reply.fault);
  for (const frame of frames.all.slice(breakAt)) response.write(frame);
  response.end();
}
