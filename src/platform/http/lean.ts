// On Node 20 the first mention of Headers, Response or fetch loads undici, which takes longer than the rest of a
// request. These are the parts of them that the provider SDKs use. The bundler gives the SDKs `LeanHeaders`.
import type { Readable } from "node:stream";
import { type HttpResponse, readText } from "./send.ts";

export class LeanHeaders extends Map<string, string> {
  override get(name: string): string | undefined {
    return super.get(name.toLowerCase());
  }

  override has(name: string): boolean {
    return super.has(name.toLowerCase());
  }

  override set(name: string, value: string): this {
    return super.set(name.toLowerCase(), value);
  }

  override delete(name: string): boolean {
    return super.delete(name.toLowerCase());
  }

  append(name: string, value: string): void {
    this.set(name, this.has(name) ? `${this.get(name)}, ${value}` : value);
  }
}

const textLimit = 256 * 1024;

export class LeanResponse {
  readonly ok: boolean;
  readonly status: number;
  readonly headers: LeanHeaders;
  readonly stream: Readable;

  constructor({ status, headers, body }: HttpResponse) {
    this.ok = status >= 200 && status < 300;
    this.status = status;
    this.headers = new LeanHeaders(Object.entries(headers).map(([name, value]) => [name, String(value)]));
    this.stream = body;
  }

  /** Only errors are read whole, so the start of a long body will do. */
  text(): Promise<string> {
    return readText(this.stream, textLimit);
  }
}
