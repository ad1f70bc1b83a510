import { existsSync, symlinkSync } from "node:fs";
import { expect, it } from "vitest";
import { Child, createWorld, isAlive, snapshot, type TestScope } from "./index.ts";

function manualScope() {
  const cleanUps: Parameters<TestScope["onTestFinished"]>[0][] = [];
  const scope: TestScope = { onTestFinished: (cleanUp) => cleanUps.push(cleanUp) };
  return { scope, finish: () => Promise.all(cleanUps.map((cleanUp) => cleanUp())) };
}

it.concurrent("gives programs a committed project and a clean environment", async (test) => {
  const world = await createWorld({ files: { "src/a.txt": "one" }, git: true }, test);

  const { stdout, code } = await world.shell('cat - src/a.txt; echo " $HOME $VITEST"; exit 3', { stdin: "zero " });

  expect([code, stdout]).toEqual([3, `zero one ${world.home} \n`]);
  expect(world.git("ls-tree", "-r", "--name-only", "HEAD")).toBe("src/a.txt\n");
});

it("ends its children, removes its folder and fails the test when the provider saw a violation", async () => {
  const { scope, finish } = manualScope();
  const world = await createWorld({}, scope);
  await fetch(`${world.provider.url}/v1/models`);
  const sleeper = world.shell("sleep 60");

  await expect(finish()).rejects.toThrow("missing API key");

  expect((await sleeper).signal).toBe("SIGKILL");
  expect(existsSync(world.root)).toBe(false);
});

it.for([
  ['{"type":"session","version":1}', "zi schema events"],
  ['{"version":1,"sequence":1,"type":"response","id":"1","method":"model.list","ok":true,"result":{}}', "rpc-methods"],
  ['{"version":1,"sequence":2,"type":"protocol_error","code":"invalid_json","message":""}', "has sequence 2"],
])("fails the test that saw %s", async ([stdin, problem]) => {
  const { scope, finish } = manualScope();
  await (await createWorld({}, scope)).shell("cat", { stdin: `${stdin}\n` });
  await expect(finish()).rejects.toThrow(problem);
});

it("talks to a live child line by line", async ({ onTestFinished }) => {
  const child = new Child("cat", [], { openStdin: true });
  onTestFinished(() => child.kill());
  for (const n of [1, 2]) child.send({ type: "result", n });

  expect(await child.waitForEvent("result")).toMatchObject({ n: 1 });
  expect(await child.waitForLine(/"n"/)).toContain("2");
  expect(isAlive(child.pid)).toBe(true);
  child.signal("SIGTERM");

  await expect(child.waitForEvent("other")).rejects.toThrow("Never saw a line that matches other");
  expect(await child.exited).toMatchObject({ signal: "SIGTERM", result: { n: 2 } });
  expect(isAlive(child.pid)).toBe(false);
});

it("snapshots bytes, modes and links", async () => {
  const world = await createWorld();
  world.write("run", Uint8Array.of(0xff), 0o755);
  symlinkSync("run", world.path("link"));

  expect(snapshot(world.cwd)).toEqual({
    link: { type: "link", target: "run" },
    run: { type: "file", mode: "755", bytes: "\xff" },
  });
});
