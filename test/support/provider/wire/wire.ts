import type { Json } from "../../json.ts";
import type { Dialect } from "../dialects.ts";
import type { Issuer } from "../issuer.ts";
import type { Conversation } from "../request.ts";
import type { HttpError, ReplyParts, Usage } from "../script.ts";

export interface Context {
  readonly dialect: Dialect;
  readonly issuer: Issuer;
}

export interface RenderContext extends Context {
  readonly model: string;
  readonly usage: Usage;
}

/** A rendered stream, with the places at which a script can interrupt it. */
export class Frames {
  readonly all: (string | Uint8Array)[] = [];
  /** `breaks[n]` is the number of frames up to and including the n-th delta. */
  readonly breaks: number[];

  constructor(...opening: string[]) {
    this.all.push(...opening);
    this.breaks = [opening.length];
  }

  add(frame: string): void {
    this.all.push(frame);
  }

  delta(frame: string | Uint8Array): void {
    this.breaks.push(this.all.push(frame));
  }
}

/** Everything that differs between the three APIs. */
export interface Wire {
  readonly path: string;
  readonly fields: readonly string[];
  readonly callId: RegExp;
  readonly keepAlive: string;
  read(body: Json): Conversation;
  /** Breaches of this API's own rules; those that all share are in rules.ts. */
  problems(body: Json, context: Context): Iterable<string>;
  render(reply: ReplyParts, context: RenderContext): Frames;
  errorEvent(type: string, message: string): string;
  errorBody(error: HttpError): unknown;
  overflow(tokens: number, limit: number): HttpError;
}

export const words = (text: string): string[] => text.trim().split(/\s+/);

export function openAiErrorBody({ status, message, type, code }: HttpError): unknown {
  const usualType = status >= 500 ? "server_error" : status === 429 ? "rate_limit_error" : "invalid_request_error";
  return { error: { message, type: type ?? usualType, param: null, code: code ?? null } };
}
