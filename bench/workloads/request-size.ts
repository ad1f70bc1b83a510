import { exchange } from "../harness/exchange.ts";
import type { Workload } from "./workload.ts";

export const requestSize: Workload = {
  name: "request-size",
  rounds: 1,
  async measure(stage) {
    await exchange(stage);
    const [bytes = Number.NaN] = stage.provider.requestBytes;
    return [{ label: "first request", value: bytes, unit: "B" }];
  },
};
