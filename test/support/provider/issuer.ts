import { randomBytes } from "node:crypto";
import type { Api } from "./script.ts";

/** Hands out ids and signatures, and later tells its own from those of any other provider. */
export class Issuer {
  readonly #tag = randomBytes(8).toString("hex");
  readonly #signed = new Map<string, string>();
  #count = 0;
  /** Responses API: the reasoning item that each output item followed. */
  readonly reasoningBefore = new Map<string, string>();

  /** Nine letters and digits after the prefix, which is all that Mistral takes. */
  id(prefix: string): string {
    return `${prefix}${this.#tag.slice(0, 4)}${(this.#count++).toString(36).padStart(5, "0")}`;
  }

  sign(api: Api, content: string): string {
    const signature = this.id(`sig${this.#tag}`);
    this.#signed.set(signature, `${api} ${content}`);
    return signature;
  }

  hasSigned(api: Api, content: string, signature: string): boolean {
    return this.#signed.get(signature) === `${api} ${content}`;
  }
}
