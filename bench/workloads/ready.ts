import assert from "node:assert/strict";
import { openTerminal } from "../harness/terminal.ts";
import { milliseconds, type Workload } from "./workload.ts";

export const ready: Workload = {
  name: "ready",
  rounds: 7,
  suits: (contender) => contender.interactive !== undefined,
  async measure(stage) {
    assert(stage.contender.interactive);
    const terminal = await openTerminal(stage.contender.interactive, stage);
    await terminal.quit();
    return [milliseconds("ready for typing", terminal.readyMs)];
  },
};
