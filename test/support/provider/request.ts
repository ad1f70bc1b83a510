import type { IncomingHttpHeaders } from "node:http";
import type { Json } from "../json.ts";
import type { Api } from "./script.ts";

/** A message in the same shape for all three APIs. Each tool result is a message of its own. */
export interface Message {
  readonly role: "user" | "assistant" | "tool";
  text: string;
  thinking: string;
  /** Data URLs. */
  readonly images: string[];
  readonly calls: { readonly id: string; readonly name: string; readonly args: Json }[];
  /** For a tool result, the call that it answers. */
  readonly callId?: string;
  /** Only the Messages API has this flag. */
  readonly isError?: boolean;
}

export interface Conversation {
  readonly system: string;
  readonly tools: readonly string[];
  readonly messages: readonly Message[];
}

export const message = (role: Message["role"], fields: Partial<Message> = {}): Message => ({
  role,
  text: "",
  thinking: "",
  images: [],
  calls: [],
  ...fields,
});

/** The text of a string or of a list of content parts. */
export function textOf(content: Json): string {
  if (!Array.isArray(content)) return content ?? "";
  return content.flatMap((part) => part.text ?? []).join("\n");
}

export const partsOfType = (content: Json, type: string): Json[] =>
  Array.isArray(content) ? content.filter((part) => part.type === type) : [];

interface Received {
  readonly api: Api;
  readonly path: string;
  readonly headers: IncomingHttpHeaders;
  readonly chunks: readonly Buffer[];
  readonly closed: Promise<void>;
  readonly read: (body: Json) => Conversation;
}

/** A model request. Nothing is decoded until it is asked for, which keeps benchmarks cheap. */
export class Request {
  readonly api: Api;
  readonly path: string;
  readonly headers: IncomingHttpHeaders;
  /** Settles when the response has ended or the client has gone. */
  readonly closed: Promise<void>;
  readonly #received: Received;
  #body: Json;
  #conversation: Conversation | undefined;

  constructor(received: Received) {
    this.api = received.api;
    this.path = received.path;
    this.headers = received.headers;
    this.closed = received.closed;
    this.#received = received;
  }

  get bytes(): number {
    return this.#received.chunks.reduce((sum, chunk) => sum + chunk.length, 0);
  }

  /** The body as it was sent. */
  get text(): string {
    return Buffer.concat(this.#received.chunks).toString();
  }

  get body(): Json {
    this.#body ??= JSON.parse(this.text);
    return this.#body;
  }

  get system(): string {
    return this.#read().system;
  }

  get tools(): readonly string[] {
    return this.#read().tools;
  }

  get messages(): readonly Message[] {
    return this.#read().messages;
  }

  /** The text of each tool result since the last assistant message. */
  get lastToolResults(): string[] {
    const answered = this.messages.findLastIndex(({ role }) => role === "assistant");
    return this.messages.slice(answered + 1).flatMap(({ role, text }) => (role === "tool" ? [text] : []));
  }

  get lastUserText(): string {
    return this.messages.findLast(({ role }) => role === "user")?.text ?? "";
  }

  #read(): Conversation {
    this.#conversation ??= this.#received.read(this.body);
    return this.#conversation;
  }
}
