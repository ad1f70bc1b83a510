import { exchange } from "../harness/exchange.ts";
import { milliseconds, type Workload } from "./workload.ts";

export const answer: Workload = {
  name: "answer",
  rounds: 11,
  measure: async (stage) => [milliseconds("answer", await exchange(stage))],
};
