import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as Effect from "effect/Effect";
import { expect, it } from "vitest";
import { appendHistory, readHistory } from "../../../src/modes/interactive/history-file.ts";
import { scratchDir } from "../../support/index.ts";

it("opens version 1", async () => {
  const entries = await Effect.runPromise(readHistory(join(import.meta.dirname, "../../fixtures/history/v1.json")));
  expect(entries).toEqual(["explain this project", "fix the test\nand run it"]);
});

it("keeps the latest hundred entries, each once", async () => {
  const file = join(scratchDir(), "history.json");
  writeFileSync(file, JSON.stringify({ version: 1, entries: Array.from({ length: 100 }, (_, index) => `${index}`) }));
  await Effect.runPromise(Effect.all([appendHistory(file, "new"), appendHistory(file, "50")]));
  const entries = await Effect.runPromise(readHistory(file));
  expect([entries.length, entries[0], ...entries.slice(-2)]).toEqual([100, "1", "new", "50"]);
});

it("leaves a file of another version as it is", async () => {
  const file = join(scratchDir(), "history.json");
  writeFileSync(file, '{"version":2}');
  const error = await Effect.runPromise(Effect.flip(appendHistory(file, "new")));
  expect([error.code, readFileSync(file, "utf8")]).toEqual(["invalid_config", '{"version":2}']);
});
