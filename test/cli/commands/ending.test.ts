import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { createWorld, snapshot, waitFor } from "../../support/index.ts";

const text = "word ".repeat(2 ** 18);

it.concurrent("a command drains its output to a slow reader, and exits 141 without a word when the reader leaves", async (test) => {
  const world = await createWorld({ script: [text], model: { contextWindow: 1e8 } }, test);
  const command = `zi sessions export ${(await world.run(["--mode", "json", "Go"])).result.sessionId}`;
  const [slow, left] = await Promise.all(
    ["(sleep 0.5; cat)", "head -c1 >/dev/null"].map((reader) => world.shell(`set -o pipefail; ${command} | ${reader}`)),
  );
  expect([slow.code, slow.stdout.includes(text.trim())]).toEqual([0, true]);
  expect([left.code, left.stderr]).toEqual([141, ""]);
});

/** Node leaves SIGHUP, the lowest bit, alone until the program listens for it. */
const catchesHangUp = (pid: number) => /^SigCgt:.*[13579bdf]$/m.test(readFileSync(`/proc/${pid}/status`, "utf8"));

it.concurrent.runIf(process.platform === "linux").for([
  ["SIGHUP", 129],
  ["SIGINT", 130],
  ["SIGTERM", 143],
] as const)("%s ends a waiting command with one document and exit %i", async ([signal, exitCode], test) => {
  const world = await createWorld({}, test);
  const before = snapshot(world.home);
  const child = world.spawn(["auth", "login", "openai", "-o", "json"], { openStdin: true });
  await waitFor(() => catchesHangUp(child.pid));
  child.signal(signal);
  const { code, json } = await child.exited;
  expect([code, json.success, json.code]).toEqual([exitCode, false, "interrupted"]);
  expect(snapshot(world.home)).toEqual(before);
});
