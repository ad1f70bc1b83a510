import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { prompt, word } from "../harness/exchange.ts";
import type { Stage } from "../harness/stage.ts";
import { openTerminal, rareKey } from "../harness/terminal.ts";
import type { Workload } from "./workload.ts";

const idleSeconds = 5;

/** The scheduler's count for all threads, which is far finer than the ticks in /proc/PID/stat. */
const cpuMs = (pid: number): number =>
  readdirSync(`/proc/${pid}/task`)
    .map((thread) => Number.parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8"), 10) / 1e6)
    .reduce((sum, ms) => sum + ms);

async function cpuMsWhileIdle(stage: Stage, seconds: number): Promise<number> {
  assert(stage.contender.interactive);
  stage.provider.script([word]);
  const terminal = await openTerminal(stage.contender.interactive, stage);
  terminal.type(`${prompt}\r`);
  await terminal.printed(word);
  await sleep(1000);

  const before = cpuMs(terminal.pid);
  assert(before > 0, "this kernel keeps no scheduler statistics");
  await sleep(seconds * 1000);
  const used = cpuMs(terminal.pid) - before;

  terminal.type(rareKey(1));
  await terminal.printed(rareKey(1));
  await terminal.quit();
  return used;
}

export const idle: Workload = {
  name: "idle",
  rounds: 1,
  suits: ({ role }) => role === "subject",
  warmUp: (stage) => cpuMsWhileIdle(stage, 0),
  measure: async (stage) => [
    { label: "CPU when idle", value: (await cpuMsWhileIdle(stage, idleSeconds)) / idleSeconds, unit: "ms/s" },
  ],
};
