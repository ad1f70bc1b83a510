import fc from "fast-check";
import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { type Input, InputDecoder } from "../../../src/modes/interactive/terminal/input.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function decode(reads: readonly string[], gapMs = 1): Input[] {
  const inputs: Input[] = [];
  const decoder = new InputDecoder((batch) => inputs.push(...batch));
  for (const read of reads) {
    decoder.feed(read);
    vi.advanceTimersByTime(gapMs);
  }
  vi.runAllTimers();
  return inputs;
}

it("gives one paste wherever its markers are split", () => {
  const bytes = "\x1b[200~a\r\n\tb\r\x1b[201~";
  fc.assert(
    fc.property(fc.uniqueArray(fc.integer({ min: 1, max: bytes.length - 1 })), (cuts) => {
      const starts = [0, ...cuts.sort((a, b) => a - b)];
      expect(decode(starts.map((start, index) => bytes.slice(start, starts[index + 1])))).toEqual([
        { paste: "a\n\tb\n" },
      ]);
    }),
    { seed: 1 },
  );
});

it("takes lines that arrive at once for a paste, also a read at a time", () => {
  expect(decode(["one\r", "two\r"])).toEqual([{ paste: "one\ntwo\n" }]);
});

it("takes a line and its Enter for typing, as a slow link delivers them", () => {
  expect(decode(["a😀\r"])).toEqual([{ key: "a" }, { key: "😀" }, { key: "\r" }]);
});

it("tells Esc from the start of a sequence", () => {
  expect(decode(["\x1b", "[A"])).toEqual([{ key: "\x1b[A" }]);
  expect(decode(["\x1b", "a"], 100)).toEqual([{ key: "\x1b" }, { key: "a" }]);
});

it("gives the keyboard back when a paste never ends", () => {
  expect(decode(["\x1b[200~text", "x"], 5000)).toEqual([{ paste: "text" }, { key: "x" }]);
});

it("waits longer for the rest of a paste's marker than for the rest of a key", () => {
  expect(decode(["\x1b[20", "0~a\rb\x1b[201~"], 1000)).toEqual([{ paste: "a\nb" }]);
});

it("keeps a line break single when a pause cuts a burst within it", () => {
  expect(decode(["a\r\nb\r", "\nc\r\n"], 1000)).toEqual([{ paste: "a\nb\n" }, { paste: "c\n" }]);
});
