import { Lexer, type Tokens } from "marked";
import { bold, dim } from "../terminal/style.ts";
import { pad, widthOf, wrap } from "../terminal/text.ts";
import { inline } from "./inline.ts";

const gap = "  ";
const narrowestColumn = 8;

/** Takes room from the widest columns until all fit. */
const shareOut = (natural: ReadonlyArray<number>, room: number): ReadonlyArray<number> | undefined => {
  for (let cap = Math.min(room, Math.max(narrowestColumn, ...natural)); cap >= narrowestColumn; cap--) {
    const widths = natural.map((width) => Math.min(width, cap));
    if (widths.reduce((sum, width) => sum + width) <= room) return widths;
  }
  return undefined;
};

/** Lines with bars, as a table if they are one. Where columns cannot fit, each row becomes a record. */
export const tableRows = (lines: ReadonlyArray<string>, width: number): Array<string> => {
  const [token, ...others] = Lexer.lex(lines.join("\n"));
  if (token?.type !== "table" || others.length > 0) return lines.flatMap((line) => wrap(inline(line), width));
  const table = token as Tokens.Table;
  const header = table.header.map(({ text }) => bold(inline(text)));
  const body = table.rows.map((cells) => cells.map(({ text }) => inline(text).replace(/<br\s*\/?>/g, " ")));
  const natural = header.map((title, column) =>
    body.reduce((widest, cells) => Math.max(widest, widthOf(cells[column] ?? "")), Math.max(1, widthOf(title))),
  );
  const widths = shareOut(natural, width - gap.length * (header.length - 1));
  if (!widths) {
    return body.flatMap((cells, index) => [
      ...(index > 0 ? [""] : []),
      ...cells.flatMap((cell, column) => wrap(`${header[column]}: ${cell}`, width, "", "  ")),
    ]);
  }
  const layOut = (cells: ReadonlyArray<string>) => {
    const wrapped = widths.map((room, column) => wrap(cells[column] ?? "", room));
    return Array.from({ length: Math.max(...wrapped.map((rows) => rows.length)) }, (_, row) =>
      widths
        .map((room, column) => {
          const text = wrapped[column]?.[row] ?? "";
          // A style that continues on the cell's next row must not run into its neighbour.
          const cell = text.includes("\x1b") ? `${text}\x1b[m` : text;
          return table.align[column] === "right" ? pad("", room - widthOf(cell)) + cell : pad(cell, room);
        })
        .join(gap)
        .trimEnd(),
    );
  };
  return [...layOut(header), dim(widths.map((room) => "─".repeat(room)).join(gap)), ...body.flatMap(layOut)];
};
