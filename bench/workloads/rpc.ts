import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { createInterface } from "node:readline";
import { prompt, word } from "../harness/exchange.ts";
import { awaitFrom, start } from "../harness/program.ts";
import { median } from "../harness/statistics.ts";
import { milliseconds, type Workload } from "./workload.ts";

const warmUpPrompts = 20;
const answers = Array.from({ length: warmUpPrompts + 100 }, (_, n) => `${word} ${n}.`);

export const rpc: Workload = {
  name: "rpc",
  rounds: 7,
  suits: (contender) => contender.rpc !== undefined,
  async measure(stage) {
    const { contender, provider } = stage;
    assert(contender.rpc);
    provider.script(answers);
    const program = await start(contender.rpc.command, stage, "pipe");
    const turns = new EventEmitter();
    let output = "";
    createInterface(program.stdout).on("line", (line) => {
      output += line;
      if (line.includes('"type":"agent_settled"')) turns.emit("settled", performance.now());
    });

    const times: number[] = [];
    for (const [n, answer] of answers.entries()) {
      output = "";
      const settled = awaitFrom(program, `the end of prompt ${n + 1}`, once(turns, "settled"));
      const sentAt = performance.now();
      program.stdin.write(`${JSON.stringify(contender.rpc.prompt(String(n), prompt))}\n`);
      const [settledAt] = await settled;
      times.push(settledAt - sentAt);
      assert(output.includes(answer), `the answer to prompt ${n + 1} is not on stdout`);
    }
    program.stdin.end();
    await program.finished;

    const kept = provider.conversation().filter(({ role }) => role === "assistant");
    assert(kept.length === answers.length - 1, "the prompts did not share one conversation");
    return [milliseconds("warm RPC prompt", median(times.slice(warmUpPrompts)))];
  },
};
