import assert from "node:assert/strict";
import type { Command, Headless } from "../contenders/contender.ts";
import { run } from "./program.ts";
import type { Stage } from "./stage.ts";

export interface Step {
  readonly command: string;
  readonly output: string;
}

export interface Exchange extends Omit<Headless, "prompt"> {
  /** Shell commands that the model asks for, one a request, before it answers. */
  readonly steps?: readonly Step[];
  /** The steps that a resumed session must still hold. */
  readonly earlierSteps?: readonly Step[];
  readonly deltas?: readonly string[];
  /** A program that runs the contender. */
  readonly wrapper?: Command;
}

export const prompt = "Do the scripted task";
export const word = "Marzipan";

/** Runs one headless prompt from start to exit, checks that all of it was done, and gives the milliseconds. */
export async function exchange(stage: Stage, options: Exchange = {}): Promise<number> {
  const { contender, provider } = stage;
  const { steps = [], earlierSteps = [], deltas = [word], wrapper = [], ...headless } = options;
  provider.script([...steps.map(({ command }) => contender.shellCall(command)), { text: deltas }]);

  const { ms, stdout } = await run([...wrapper, ...contender.headless({ prompt, ...headless })], stage);

  const messages = provider.conversation();
  const asked = messages.some(({ role, text }) => role === "user" && text.includes(prompt));
  assert(asked, "the prompt did not reach the provider");
  const results = messages.filter(({ role }) => role === "tool");
  const expected = [...earlierSteps, ...steps];
  assert(results.length === expected.length, `it sent ${results.length} tool results instead of ${expected.length}`);
  for (const [index, { output }] of expected.entries()) {
    // Whole lines must match, since some agents add lines of their own.
    const text = results[index]?.text ?? "";
    assert(`\n${text}\n`.includes(`\n${output}\n`), `step ${index + 1} gave ${JSON.stringify(text.slice(0, 300))}`);
  }
  assert(stdout.includes(deltas.join("")), "the answer is not on stdout");
  return ms;
}
