import xterm from "@xterm/headless";

/** A terminal without a window: what a person would see, scrollback included. */
export class Emulator {
  readonly terminal: xterm.Terminal;
  /** Every byte that it was sent. */
  output = "";

  constructor(columns = 80, rows = 24) {
    this.terminal = new xterm.Terminal({ cols: columns, rows, scrollback: 50_000, allowProposedApi: true });
  }

  write(data: string): Promise<void> {
    this.output += data;
    return new Promise((resolve) => this.terminal.write(data, resolve));
  }

  /** All lines, with those that the terminal itself wrapped joined again, as a selection would give them. */
  get lines(): string[] {
    const buffer = this.terminal.buffer.active;
    const lines: string[] = [];
    for (let index = 0; index < buffer.length; index++) {
      const row = buffer.getLine(index);
      lines.push((row?.isWrapped ? (lines.pop() ?? "") : "") + (row?.translateToString(true) ?? ""));
    }
    return lines.map((line) => line.trimEnd()).slice(0, lines.findLastIndex((line) => line.trim()) + 1);
  }

  get text(): string {
    return this.lines.join("\n");
  }

  /** The row that the cursor is on, and the cursor's column. */
  get cursor(): { line: string; column: number } {
    const { baseY, cursorY, cursorX } = this.terminal.buffer.active;
    const line = this.terminal.buffer.active.getLine(baseY + cursorY)?.translateToString(true) ?? "";
    return { line: line.trimEnd(), column: cursorX };
  }
}
