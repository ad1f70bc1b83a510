import { StdinBuffer } from "@earendil-works/pi-tui/dist/stdin-buffer.js";

export type Input = { readonly key: string } | { readonly paste: string };

const escapeKey = "\x1b";
const pasteStart = "\x1b[200~";
const pasteEnd = "\x1b[201~";
/** Nobody types this many keys between two reads. */
const burstKeys = 1000;
const waitMs = { escape: 25, sequence: 200, burst: 15, longBurst: 120, marker: 3000 };

const isEnter = (key: string): boolean => key === "\r" || key === "\n";
const isText = (key: string): boolean => key >= " " && key !== "\x7f";

/** Lines of text that arrived at once were pasted, even though the terminal did not say so. */
const looksPasted = (keys: ReadonlyArray<string>): boolean =>
  keys.length > burstKeys ||
  (keys.slice(0, -1).some(isEnter) && keys.some(isText) && keys.every((key) => isText(key) || /^\s$/.test(key)));

/** Turns what a terminal sends into keys and pastes, however it is split across reads. */
export class InputDecoder {
  readonly #buffer = new StdinBuffer({ timeout: waitMs.marker });
  readonly #deliver: (inputs: ReadonlyArray<Input>) => void;
  #keys: Array<string> = [];
  #sequences = 0;
  #inBurst = false;
  #endedInReturn = false;
  #cancelWait = () => {};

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
    this.#cancelWait();
    const before = this.#sequences;
    // The middle of a long burst needs no decoding.
    if (this.#keys.length > burstKeys && !(this.#buffer.getBuffer() + text).includes(escapeKey)) this.#keys.push(text);
    else this.#buffer.process(text);
    const unfinished = this.#buffer.getBuffer();
    const keys = this.#keys;
    this.#inBurst ||= keys.length > burstKeys || (keys.length > 1 && keys.some(isEnter));
    if (this.#inBurst) this.#after(keys.length > burstKeys ? waitMs.longBurst : waitMs.burst, () => this.#flush());
    else {
      this.#settle();
      if (unfinished) this.#after(unfinished === escapeKey ? waitMs.escape : waitMs.sequence, () => this.#flush());
      // Text that gave no key is inside a paste. If its end is lost, the keyboard must still come back.
      else if (this.#sequences === before) this.#after(waitMs.marker, () => this.feed(pasteEnd));
    }
  }

  stop(): void {
    this.#cancelWait();
    this.#buffer.destroy();
  }

  /** Waits for silence. Input that came while zi was busy is read first, since timers run before reads. */
  #after(ms: number, action: () => void): void {
    let lastLook: NodeJS.Immediate | undefined;
    const timer = setTimeout(() => {
      lastLook = setImmediate(action);
    }, ms);
    this.#cancelWait = () => {
      clearTimeout(timer);
      clearImmediate(lastLook);
    };
  }

  #flush(): void {
    const unfinished = this.#buffer.getBuffer();
    const mayStartPaste = unfinished.length > 1 && pasteStart.startsWith(unfinished);
    if (!mayStartPaste) this.#keys.push(...this.#buffer.flush());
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
    // A pause may have cut one burst in two, between the halves of a CRLF.
    const rest = this.#endedInReturn ? text.replace(/^\n/, "") : text;
    this.#endedInReturn = text.endsWith("\r");
    this.#deliver([{ paste: rest.replace(/\r\n?/g, "\n") }]);
  }
}
