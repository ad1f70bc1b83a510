import { exchange } from "../harness/exchange.ts";
import { milliseconds, type Workload } from "./workload.ts";

const steps = Array.from({ length: 100 }, (_, n) => ({ command: `echo step-${n}`, output: `step-${n}` }));

export const loop: Workload = {
  name: "loop",
  rounds: 7,
  warmUp: (stage) => exchange(stage, { steps: steps.slice(0, 10) }),
  measure: async (stage) => [milliseconds("loop", await exchange(stage, { steps }))],
};
