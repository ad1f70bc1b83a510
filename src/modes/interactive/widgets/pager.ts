import { type KeyId, matchesKey } from "@earendil-works/pi-tui/dist/keys.js";
import { dim, dotted } from "../terminal/style.ts";
import { type Dialog, isCancel } from "./dialog.ts";

/** Something that the transcript shows folded, in full. */
export type Page = (width: number) => ReadonlyArray<string>;

/** Reads one page at a time, starting with the latest. */
export const pager = (pages: ReadonlyArray<Page>, close: () => void): Dialog => {
  let index = pages.length - 1;
  let top = 0;
  let height = 1;
  let laidOut: { readonly width: number; readonly rows: ReadonlyArray<string> } | undefined;

  const turn = (step: number) => {
    index = Math.max(0, Math.min(pages.length - 1, index + step));
    top = 0;
    laidOut = undefined;
  };

  return {
    view: (size) => {
      if (laidOut?.width !== size.columns) laidOut = { width: size.columns, rows: pages[index]?.(size.columns) ?? [] };
      const { rows } = laidOut;
      height = Math.max(1, size.rows - 2);
      top = Math.max(0, Math.min(top, rows.length - height));
      const scrolling = rows.length > height && `↑↓ space scroll (${top + height}/${rows.length})`;
      const hints = dotted("esc close", `← → other calls (${index + 1}/${pages.length})`, scrolling);
      return { rows: [...Array.from({ length: height }, (_, row) => rows[top + row] ?? ""), "", dim(hints)] };
    },
    handle: (input) => {
      if (!("key" in input)) return;
      const is = (...keys: ReadonlyArray<KeyId>) => keys.some((key) => matchesKey(input.key, key));
      if (isCancel(input.key) || is("q", "ctrl+o")) close();
      else if (is("left")) turn(-1);
      else if (is("right")) turn(1);
      else if (is("up", "k")) top -= 1;
      else if (is("down", "j")) top += 1;
      else if (is("pageUp", "b")) top -= height;
      else if (is("pageDown", "space")) top += height;
      else if (is("home")) top = 0;
      else if (is("end")) top = Number.MAX_SAFE_INTEGER;
    },
  };
};
