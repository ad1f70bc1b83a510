import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { exchange } from "../harness/exchange.ts";
import { run } from "../harness/program.ts";
import type { Stage } from "../harness/stage.ts";
import { milliseconds, type Workload } from "./workload.ts";

const folders = 2000;
const filesPerFolder = 50;
const steps = [{ command: "date +%N > changed && echo done", output: "done" }];

function fillRepository({ cwd, env }: Stage): void {
  for (let folder = 0; folder < folders; folder++) {
    const path = join(cwd, `package-${folder % 40}`, `module-${folder}`);
    mkdirSync(path, { recursive: true });
    for (let file = 0; file < filesPerFolder; file++) writeFileSync(join(path, `${file}.txt`), `${folder} ${file}\n`);
  }
  const git = (...args: string[]) =>
    execFileSync(
      "git",
      ["-c", "gc.auto=0", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid", ...args],
      { cwd, env },
    );
  git("add", "--all");
  git("commit", "--quiet", "--message", "Fill");
}

/** A prompt that changes a file takes two checkpoints, and all that it costs beyond a plain answer is put down to them. */
export const checkpoint: Workload = {
  name: "checkpoint",
  rounds: 5,
  suits: ({ role }) => role === "subject",
  async warmUp(stage) {
    fillRepository(stage);
    await run(["git", "status", "--short"], stage);
    await exchange(stage, { steps });
    await exchange(stage, { steps });
  },
  async measure(stage) {
    const checkpointMs = ((await exchange(stage, { steps })) - (await exchange(stage))) / 2;
    const statusMs = (await run(["git", "status", "--short"], stage)).ms;
    return [milliseconds("a checkpoint in 100,000 files", checkpointMs), milliseconds("git status there", statusMs)];
  },
};
