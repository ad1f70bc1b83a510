import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readlinkSync } from "node:fs";
import { networkInterfaces } from "node:os";

const outerVariable = "ZI_BENCH_OUTER_NETWORK";
const currentNetwork = () => readlinkSync("/proc/self/ns/net");

const unshareArgs = [
  ...(process.getuid?.() === 0 ? [] : ["--map-root-user"]),
  "--net",
  ...["sh", "-c", 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"', "sh"],
];

/** Whether this process is in a network namespace that the benchmark made, with loopback alone. */
export function isIsolated(): boolean {
  const outer = process.env[outerVariable];
  const addresses = Object.values(networkInterfaces()).flat();
  return outer !== undefined && outer !== currentNetwork() && addresses.every((address) => address?.internal);
}

export const canIsolate = (): boolean =>
  process.env[outerVariable] === undefined && spawnSync("unshare", [...unshareArgs, "true"]).status === 0;

/** Runs this same command again in a new network namespace, and gives its exit code. */
export async function rerunIsolated(): Promise<number> {
  const command = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  const env = { ...process.env, [outerVariable]: currentNetwork() };
  const child = spawn("unshare", [...unshareArgs, ...command], { env, stdio: "inherit" });
  for (const signal of ["SIGINT", "SIGTERM"] as const) process.on(signal, () => child.kill(signal));
  const [code] = await once(child, "exit");
  return code ?? 1;
}
