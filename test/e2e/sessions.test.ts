import { mkdirSync, readdirSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import {
  apis,
  assertEachExtendsPrevious,
  call,
  createWorld,
  httpError,
  isAlive,
  stall,
  waitFor,
} from "../support/index.ts";

const filesBelow = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => join(folder, name));
const journals = (world) => filesBelow(world.agentDir).filter((path) => path.endsWith(".jsonl"));

describe.concurrent("sessions", () => {
  it.for(apis)("continues over %s with each request extending the last", async (api, test) => {
    const script = [{ thinking: "hm", calls: [call("read", { path: "a" })] }, "one", "two"];
    const world = await createWorld({ api, script, files: { a: "text" }, model: { reasoning: true } }, test);
    await world.run(["-c", "first"]);
    const { stdout } = await world.run(["-c", "second"], { env: { ZI_DEFAULT_MODEL: undefined } });
    expect([stdout, journals(world).length]).toEqual(["two\n", 1]);
    assertEachExtendsPrevious(world.provider.requests);
  });

  it("keeps an old session, and extends its requests 90 days later", async (test) => {
    const world = await createWorld({ script: () => "ok" }, test);
    await world.run(["first"]);
    const clock = `const later = Date.now() + 90 * 864e5 - performance.now(), now = () => Math.round(later + performance.now());
      Date = class extends Date { static now = now; constructor(...args) { super(...(args.length ? args : [now()])) } }`;
    const env = { NODE_OPTIONS: `--require ${world.write("../clock.cjs", clock)}` };
    const { sessionId } = (await world.run(["--mode", "json", "-c", "second"], { env })).result;
    assertEachExtendsPrevious(world.provider.requests);
    for (const path of journals(world)) utimesSync(path, 0, 0);
    await world.run(["another"], { env });
    expect(
      journals(world)
        .map((path) => path.includes(sessionId))
        .sort(),
    ).toEqual([false, true]);
  });

  it.for(apis)("leaves out thinking that %s no longer takes, for good", async (api, test) => {
    const refusal = httpError(400, { message: "Invalid `signature` in `thinking` block." });
    const script = [{ thinking: "marmot", calls: [call("read", { path: "a" })] }, refusal, "one", "two"];
    const world = await createWorld({ api, script, files: { a: "text" }, model: { reasoning: true } }, test);
    expect([(await world.run(["first"])).stdout, (await world.run(["-c", "second"])).stdout]).toEqual([
      "one\n",
      "two\n",
    ]);
    expect(world.provider.requests.map(({ text }) => text.includes("marmot"))).toEqual([false, true, false, false]);
    assertEachExtendsPrevious(world.provider.requests.slice(2));
  });

  it.for(apis)("sends a call with an impossible name back to %s under a plain one", async (api, test) => {
    const world = await createWorld({ api, script: [call("functions.read file", {}), "ok"] }, test);
    expect((await world.run(["go"])).stdout).toBe("ok\n");
    expect(world.provider.request(1).text).toContain('"name":"functions_read_file"');
  });

  it("resumes by id in the journal's directory, and forks without touching the source", async (test) => {
    const world = await createWorld({ script: ["one", "two", "three"] }, test);
    const { sessionId } = (await world.run(["--mode", "json", "first"])).result;
    const resumed = await world.run(["--mode", "json", "-r", sessionId.slice(0, 6), "second"], { cwd: world.tmp });
    expect(resumed.events[0]).toMatchObject({ id: sessionId, cwd: world.cwd });
    const [source] = journals(world);
    const before = world.read(source);
    const fork = await world.run(["--mode", "json", "--fork", source, "third"]);
    expect(fork.result.sessionId).not.toBe(sessionId);
    expect([world.read(source), world.provider.request(2).messages.length]).toEqual([before, 5]);
  });

  it.for(["--resume", "--fork"])("%s refuses JSON mode's output and leaves it alone", async (option, test) => {
    const world = await createWorld({ script: ["one"] }, test);
    const { stdout } = await world.run(["--mode", "json", "--no-session", "first"]);
    world.write("out.jsonl", stdout);
    expect((await world.run([option, "out.jsonl", "second"])).stderr).toContain("error[journal_damaged]");
    expect(world.read("out.jsonl")).toBe(stdout);
    expect(filesBelow(world.agentDir).filter((path) => path.includes(".jsonl"))).toEqual([]);
  });

  it("keeps look-alike directories apart", async (test) => {
    const world = await createWorld({ script: () => "ok" }, test);
    for (const cwd of ["x/y-z", "x-y/z", "漢字", "日本"]) {
      mkdirSync(world.path(cwd), { recursive: true });
      await world.run(["-c", "hi"], { cwd });
    }
    expect(world.provider.requests.map(({ messages }) => messages.length)).toEqual([1, 1, 1, 1]);
  });

  it("stores privately, and nothing with --no-session", async (test) => {
    const world = await createWorld(
      { script: (_request, index) => (index % 2 ? "ok" : call("bash", { command: "echo marmot > a" })) },
      test,
    );
    expect((await world.run(["--mode", "json", "--no-session", "marmot"])).result).toMatchObject({
      undoable: false,
      changes: [{ path: "a" }],
    });
    expect((await world.shell('grep -rl marmot "$HOME" "$TMPDIR"')).stdout).toBe("");
    await world.shell("umask 022; rm a; zi -p hi");
    expect(filesBelow(world.agentDir).filter((path) => statSync(path).mode & 0o077)).toEqual([]);
  });

  it("admits one writer, takes over from a dead one and never reruns an open call", async (test) => {
    const calls = ["echo 1 >> log", "echo $$ > pid; exec sleep 60", "echo 3 >> log"].map((command) =>
      call("bash", { command }),
    );
    const world = await createWorld({ script: [calls, "back"] }, test);
    const first = world.spawn(["-p", "go"]);
    const pid = await waitFor(() => world.exists("pid") && Number(world.read("pid")));
    expect((await world.run(["-c", "me too"])).stderr).toMatch(/error\[locked\].*--fork/);
    first.signal("SIGKILL");
    await first.exited;
    expect((await world.run(["-c", "again"])).stdout).toBe("back\n");
    expect(world.provider.request(1).text.match(/outcome is unknown/g)).toHaveLength(2);
    expect(world.read("log")).toBe("1\n");
    await waitFor(() => !isAlive(pid));
  });

  it("runs no tool once the journal cannot be written", async (test) => {
    const script = [{ text: "x".repeat(5000), calls: [call("write", { path: "a", content: "" })] }, "fine"];
    const world = await createWorld({ script }, test);
    const { code, stderr } = await world.shell("trap '' XFSZ; ulimit -f 4; zi -p go");
    expect([code, stderr, world.exists("a")]).toEqual([1, expect.stringContaining("journal_unwritable"), false]);
    expect(await world.run(["-c", "again"])).toMatchObject({ code: 0, stderr: "" });
  });

  it("keeps what was said before an interrupt", async (test) => {
    const world = await createWorld({ script: [stall("Half a thought"), "ok"] }, test);
    const child = world.spawn(["--mode", "json", "go"]);
    await child.waitForEvent("message_update");
    child.signal("SIGINT");
    await child.exited;
    await world.run(["-c", "go on"]);
    expect(world.provider.request(1).text).toContain("Half a thought");
  });

  it("loses and mixes nothing when many processes share an agent directory", async (test) => {
    const count = Number(process.env.ZI_TEST_PROCESSES ?? 8);
    const script = ({ lastUserText: name, lastToolResults }) =>
      lastToolResults.length ? name : call("write", { path: "who", content: name });
    const world = await createWorld({ script }, test);
    const names = Array.from({ length: count }, (_, index) => `job-${index}-`);
    for (const name of names) mkdirSync(world.path(name));
    const outcomes = await Promise.all(names.map((name) => world.run(["--mode", "json", name], { cwd: name })));
    expect(outcomes.map(({ result }) => [result.text, result.undoable])).toEqual(names.map((name) => [name, true]));
    expect(names.map((name) => world.read(`${name}/who`))).toEqual(names);
    const mentioned = journals(world).map((path) => [...new Set(world.read(path).match(/job-\d+-/g))].join());
    expect(mentioned.sort()).toEqual(names.toSorted());
  });
});

const kills = Number(process.env.ZI_TEST_KILLS ?? 8);

it(`resumes and leaves no process after SIGKILL at ${kills} random moments`, {
  timeout: 60_000 + kills * 3000,
}, async () => {
  const work = [call("bash", { command: "sleep 60 & echo $$ $! >> pids" }), call("write", { path: "a", content: "x" })];
  const world = await createWorld({
    script: ({ lastUserText }) => (lastUserText.endsWith("resume") ? "resumed" : work),
    git: true,
    files: { pids: "" },
  });
  for (const delayMs of fc.sample(fc.noBias(fc.nat(400)), { seed: 5, numRuns: kills })) {
    const child = world.spawn(["-c", "work"]);
    await setTimeout(delayMs);
    child.signal("SIGKILL");
    await child.exited;
    expect(await world.run(["-c", "resume"])).toMatchObject({ code: 0, stdout: "resumed\n" });
    await waitFor(() => !world.read("pids").split(/\s+/).filter(Boolean).map(Number).some(isAlive));
    world.write("pids", "");
  }
});
