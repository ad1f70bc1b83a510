import type { Request } from "./request.ts";

export const apis = ["openai-chat", "openai-responses", "anthropic-messages"] as const;
export type Api = (typeof apis)[number];

/** One delta, or an explicit list of deltas. */
export type Deltas = string | readonly string[];

export interface Call {
  readonly name: string;
  /** The argument text exactly as it is streamed, so it need not be JSON. */
  readonly arguments: Deltas;
  /** A fresh id by default; `null` sends none. */
  readonly id?: string | null;
  /** Chat Completions only: the position by default; `null` sends none. */
  readonly index?: number | null;
}

/** `input` excludes cached tokens; each wire format does its own sums. */
export interface Usage {
  readonly input: number;
  readonly output: number;
  readonly cacheRead: number;
  readonly cacheWrite: number;
}

export type Wait = PromiseLike<unknown> | (() => unknown);

/** How a stream goes wrong. `cut` ends the response cleanly but early, and `reset` drops the connection. */
export type Fault = "stall" | "keep-alive" | "cut" | "reset" | { readonly type: string; readonly message: string };

export interface HttpError {
  readonly status: number;
  readonly headers?: Readonly<Record<string, string>>;
  /** Sent as it is. Without it, the API's own envelope is built from `message`, `type` and `code`. */
  readonly body?: unknown;
  readonly message?: string;
  readonly type?: string;
  readonly code?: string;
}

export interface ReplyParts {
  readonly thinking?: Deltas;
  readonly text?: Deltas;
  readonly calls?: readonly Call[];
  /** `length` and `refusal` are translated for each API; `{ wire }` is sent as it is. */
  readonly stop?: "length" | "refusal" | { readonly wire: string };
  /** Leaves out the stop reason, or the end marker that follows it. */
  readonly omit?: "stop-reason" | "end-marker";
  readonly usage?: Partial<Usage>;
  readonly http?: HttpError;
  /** The whole body of a 200 response, written piece by piece. */
  readonly raw?: readonly (string | Uint8Array)[];
  /** Awaited before the response's headers are sent. */
  readonly wait?: Wait;
  /** Awaited in mid-stream. */
  readonly pause?: Wait;
  readonly fault?: Fault;
  /** How many deltas (or `raw` pieces) precede `pause` and `fault`. All of them by default. */
  readonly afterDeltas?: number;
}

export type Reply = string | Call | readonly Call[] | ReplyParts;
export type Responder = (request: Request, index: number) => Reply | PromiseLike<Reply>;
export type Script = Responder | readonly (Reply | Responder)[];

export function partsOf(reply: Reply): ReplyParts {
  if (typeof reply === "string") return { text: reply };
  if (Array.isArray(reply)) return { calls: reply };
  return "name" in reply ? { calls: [reply] } : (reply as ReplyParts);
}

export function listOf(deltas: Deltas | undefined): readonly string[] {
  return typeof deltas === "string" ? [deltas] : (deltas ?? []);
}

type CallOptions = Pick<Call, "id" | "index">;

export const call = (name: string, args: unknown = {}, options: CallOptions = {}): Call =>
  rawCall(name, JSON.stringify(args), options);

export const rawCall = (name: string, text: Deltas, options: CallOptions = {}): Call => ({
  name,
  arguments: text,
  ...options,
});

export const httpError = (status: number, rest: Omit<HttpError, "status"> = {}): ReplyParts => ({
  http: { status, ...rest },
});

/** An error event inside a 200 response. */
export const streamError = (type = "overloaded_error", message = "Overloaded"): ReplyParts => ({
  fault: { type, message },
});

export const stall = (text?: Deltas): ReplyParts => ({ text, fault: "stall" });
export const keepAlives = (text?: Deltas): ReplyParts => ({ text, fault: "keep-alive" });
export const cut = (text?: Deltas): ReplyParts => ({ text, fault: "cut" });
export const raw = (...pieces: (string | Uint8Array)[]): ReplyParts => ({ raw: pieces });

/** One server-sent event. Data that is not a string is sent as JSON. */
export function sse(data: unknown, event?: string): string {
  return `${event ? `event: ${event}\n` : ""}data: ${typeof data === "string" ? data : JSON.stringify(data)}\n\n`;
}

/** A promise that the test settles, for `wait` and `pause`. */
export function latch(): { readonly opened: Promise<void>; readonly open: () => void } {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { opened, open };
}
