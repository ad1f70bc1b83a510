export interface WindowBounds {
  /** The first wanted line, counted from 1. */
  readonly first: number;
  readonly lines: number;
  /** How much of one line is kept. */
  readonly lineLength: number;
  /** How much is kept in all. The line that goes past it is the last. */
  readonly length: number;
}

/** Picks a run of lines out of text that arrives in pieces, in memory that does not grow with the text. */
export class LineWindow {
  /** With their endings, unless they were cut. */
  readonly lines: Array<string> = [];
  /** The lines that went by before the window. */
  skipped = 0;
  /** Text follows the window, so there is no need to push more. */
  hasMore = false;
  readonly #bounds: WindowBounds;
  #length = 0;
  #insideLine = false;

  constructor(bounds: WindowBounds) {
    this.#bounds = bounds;
  }

  push(text: string): void {
    const { first, lines, lineLength, length } = this.#bounds;
    for (let start = 0; start < text.length; ) {
      if (!this.#insideLine) {
        this.hasMore = this.lines.length >= lines || this.#length > length;
        if (this.hasMore) return;
        if (this.skipped + 1 < first) this.skipped++;
        else this.lines.push("");
      }
      const newline = text.indexOf("\n", start);
      const end = newline === -1 ? text.length : newline + 1;
      const line = this.lines.at(-1);
      if (line !== undefined && line.length < lineLength) {
        const piece = text.slice(start, Math.min(end, start + lineLength - line.length));
        this.lines[this.lines.length - 1] = line + piece;
        this.#length += piece.length;
      }
      this.#insideLine = newline === -1;
      start = end;
    }
  }
}
