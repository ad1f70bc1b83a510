import { expect, it } from "vitest";
import { adviceHere } from "../../../src/modes/interactive/format.ts";

it("gives a message's next step as a slash command where there is one", () => {
  expect(adviceHere("Run `zi auth login openai`, or `zi undo --redo`. See `zi models`.")).toBe(
    "Run /login openai, or /undo --redo. See `zi models`.",
  );
});
