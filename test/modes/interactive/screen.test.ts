import fc from "fast-check";
import { expect, it } from "vitest";
import { Screen, screenOptionsFor } from "../../../src/modes/interactive/terminal/screen.ts";
import { red } from "../../../src/modes/interactive/terminal/style.ts";
import { clip, widthOf, wrap } from "../../../src/modes/interactive/terminal/text.ts";
import { Composer } from "../../../src/modes/interactive/widgets/composer.ts";
import { Emulator } from "./emulator.ts";

const size = { columns: 80, rows: 24 };
const awkward = "日本語 👩‍👩‍👧‍👦🇯🇵 e\u0301\u0323 a\tb ｗｉｄｅ ".repeat(4);

it("paints only the rows that changed, in one synchronised frame, and nothing when none did", () => {
  const screen = new Screen(screenOptionsFor({}));
  const view = (spinner: string) => ({ rows: ["first", spinner, "last"], caret: { row: 2, column: 4 } });
  screen.frame(["done"], view("a"), size);
  expect(screen.frame([], view("b"), size)).toBe(
    "\x1b[?2026h\x1b[?25l\x1b[1A\r\x1b[K\x1b[?7lb\x1b[?7h\n\x1b[5G\x1b[?25h\x1b[?2026l",
  );
  expect(screen.frame([], view("b"), size)).toBe("");
});

it("always shows the finished lines, then the end of the latest live rows", async () => {
  const rows = (most: number) => fc.array(fc.stringMatching(/^[a-z]{1,12}$/), { maxLength: most });
  const frames = fc.array(fc.tuple(rows(3), rows(12)), { maxLength: 12 });
  await fc.assert(
    fc.asyncProperty(frames, async (steps) => {
      const screen = new Screen(screenOptionsFor({}));
      const emulator = new Emulator(12, 6);
      await emulator.write(
        steps.map(([done, live]) => screen.frame(done, { rows: live }, { columns: 12, rows: 6 })).join(""),
      );
      expect(emulator.lines).toEqual([...steps.flatMap(([done]) => done), ...(steps.at(-1)?.[1].slice(-5) ?? [])]);
    }),
    { seed: 1, numRuns: 40 },
  );
});

it("lets no row move the cursor, and honours NO_COLOR", () => {
  const output = new Screen(screenOptionsFor({ NO_COLOR: "1" })).frame(
    [`${red("a")}\x1b[2J\r\x07`],
    { rows: [] },
    size,
  );
  expect(output).toContain("a[2J\r\n");
});

it("fits wide, joined and combining characters and tabs into every width", () => {
  const composer = new Composer(() => {});
  composer.text = awkward.replaceAll("\t", "");
  for (let columns = 1; columns <= 80; columns++) {
    expect(widthOf(clip(red(awkward), columns))).toBeLessThanOrEqual(columns);
    const rows = wrap(awkward, columns);
    expect(Math.max(...rows.map(widthOf))).toBeLessThanOrEqual(Math.max(2, columns));
    expect(rows.join("").replace(/\s/g, "")).toBe(awkward.replace(/\s/g, ""));
    expect(composer.view({ columns, rows: 24 }, "").caret.column).toBeLessThanOrEqual(Math.max(6, columns));
  }
});
