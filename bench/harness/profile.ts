import { readFileSync } from "node:fs";
import type { Profiler } from "node:inspector";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Command } from "../contenders/contender.ts";

const folder = fileURLToPath(new URL("../profiles", import.meta.url));
const fileOf = (workload: string) => `${workload}.cpuprofile`;

/** Node's options for a profile. Each run overwrites it, so that of the last round stays. */
export const profilingOptions = (workload: string): Command => [
  "--cpu-prof",
  "--cpu-prof-interval=250",
  `--cpu-prof-dir=${folder}`,
  `--cpu-prof-name=${fileOf(workload)}`,
];

/** The functions in which most time was spent, not counting what they called. */
export function profileSummary(workload: string): string {
  const path = join(folder, fileOf(workload));
  const { nodes, samples = [], timeDeltas = [] }: Profiler.Profile = JSON.parse(readFileSync(path, "utf8"));
  const names = new Map(
    nodes.map(({ id, callFrame: { functionName, url, lineNumber } }) => [
      id,
      `${functionName || "(anonymous)"}${url && ` ${basename(url)}:${lineNumber + 1}`}`,
    ]),
  );
  const selfMs = new Map<string | undefined, number>();
  for (const [index, id] of samples.entries()) {
    const name = names.get(id);
    selfMs.set(name, (selfMs.get(name) ?? 0) + (timeDeltas[index + 1] ?? 0) / 1000);
  }
  const top = [...selfMs].sort(([, a], [, b]) => b - a).slice(0, 20);
  return [`\n${path}\n`, ...top.map(([name, ms]) => `${ms.toFixed(1).padStart(10)} ms  ${name}`)].join("\n");
}
