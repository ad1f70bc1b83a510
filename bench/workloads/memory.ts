import { readFileSync } from "node:fs";
import { join } from "node:path";
import { exchange } from "../harness/exchange.ts";
import type { Workload } from "./workload.ts";

export const memory: Workload = {
  name: "memory",
  rounds: 3,
  async measure(stage) {
    const file = join(stage.home, "peak-kib");
    await exchange(stage, { wrapper: ["/usr/bin/time", "--format=%M", `--output=${file}`] });
    return [{ label: "peak memory in answer", value: Number(readFileSync(file, "utf8")) / 1024, unit: "MiB" }];
  },
};
