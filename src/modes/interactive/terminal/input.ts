import { StdinBuffer } from "@earendil-works/pi-tui/dist/stdin-buffer.js";

export type Input = { readonly key: string } | { readonly paste: string };

const escapeKey = "\x1b";
const pasteEnd = "\x1b[201~";
/** Nobody types this many keys between two reads. */
const burstKeys = 1000;
const waitMs = { escape: 25, sequence: 500, burst: 15, longBurst: 120, pasteEnd: 3000 };

const isEnter = (key: string): boolean => key === "\r" || key === "\n";
const isText = (key: string): boolean => key >= " " && key !== "\x7f";

/** Lines of text that arrived at once were pasted, even though the terminal did not say so. */
const looksPasted = (keys: ReadonlyArray<string>): boolean =>
  keys.length > burstKeys ||
  (keys.slice(0, -1).some(isEnter) && keys.some(isText) && keys.every((key) => isText(key) || /^\s$/.test(key)));

/** Turns what a terminal sends into keys and pastes, however it is split across reads. */
export class InputDecoder {
  readonly #buffer = new StdinBuffer({ timeout: waitMs.sequence });
  readonly #deliver: (inputs: ReadonlyArray<Input>) => void;
  #keys: Array<string> = [];
  #sequences = 0;
  #inBurst = false;
  #timer: NodeJS.Timeout | undefined;

  constructor(deliver: (inputs: ReadonlyArray<Input>) => void) {
    this.#deliver = deliver;
    this.#buffer.on("data", (key) => {
      this.#sequences++;
      // The buffer splits text into UTF-16 units, and a character may take two.
      this.#keys.push(/^[\udc00-\udfff]$/.test(key) ? (this.#keys.pop() ?? "") + key : key);
    });
    this.#buffer.on("paste", (text) => {
      this.#sequences++;
      this.#settle();
      this.#paste(text);
    });
  }

  feed(text: string): void {
    clearTimeout(this.#timer);
    const before = this.#sequences;
    this.#buffer.process(text);
    const unfinished = this.#buffer.getBuffer();
    const keys = this.#keys;
    this.#inBurst ||= keys.length > burstKeys || (keys.length > 1 && keys.some(isEnter));
    if (this.#inBurst) this.#after(keys.length > burstKeys ? waitMs.longBurst : waitMs.burst, () => this.#flush());
    else {
      this.#settle();
      if (unfinished === escapeKey) this.#after(waitMs.escape, () => this.#flush());
      // Text that gave no key is inside a paste. If its end is lost, the keyboard must still come back.
      else if (!unfinished && this.#sequences === before) this.#after(waitMs.pasteEnd, () => this.feed(pasteEnd));
    }
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.#buffer.destroy();
  }

  #after(ms: number, action: () => void): void {
    this.#timer = setTimeout(action, ms);
  }

  #flush(): void {
    if (this.#buffer.getBuffer() === escapeKey) this.#keys.push(...this.#buffer.flush());
    this.#settle();
  }

  #settle(): void {
    const keys = this.#keys;
    this.#keys = [];
    this.#inBurst = false;
    const text = keys.at(-1) === pasteEnd ? keys.slice(0, -1) : keys;
    if (looksPasted(text)) this.#paste(text.join("").replace(/^\[200~/, ""));
    else if (text.length > 0) this.#deliver(text.map((key) => ({ key })));
  }

  #paste(text: string): void {
    this.#deliver([{ paste: text.replace(/\r\n?/g, "\n") }]);
  }
}
