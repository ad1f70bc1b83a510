import { expect, it } from "vitest";
import {
  assertEachExtendsPrevious,
  Child,
  call,
  createWorld,
  fakeKey,
  isAlive,
  type TestScope,
  waitFor,
} from "../support/index.ts";
import { cell, fromRoot, rpc, toolNames, toolResults } from "./support.ts";

const node = process.execPath;
const real = (name: string) => fromRoot(`node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);
const stubScript = fromRoot("test/integrations/stub-server.cjs");
const stub = (env: object = {}) => ({ command: node, args: [stubScript], env });
const servers = (mcpServers: object) => ({ "mcp.json": { mcpServers } });

/** The real server takes no address to listen on, so this moves it to a free loopback port. */
const startHttpServer = async (test: TestScope) => {
  const onLoopback = `import { Server } from "node:net"; const { listen } = Server.prototype;
    Server.prototype.listen = function () { return listen.call(this, 0, "127.0.0.1", () => console.log("port", this.address().port)) }`;
  const args = [
    "--import",
    `data:text/javascript,${encodeURIComponent(onLoopback)}`,
    real("everything"),
    "streamableHttp",
  ];
  const server = new Child(node, args, { env: {} });
  test.onTestFinished(() => server.kill());
  return { server, url: `http://127.0.0.1:${(await server.waitForLine(/^port/)).slice(5)}/mcp` };
};

it.concurrent.for(["stdio", "http"])("uses server-everything over %s, directly and from a cell", async (kind, test) => {
  const entry =
    kind === "http" ? { url: (await startHttpServer(test)).url } : { command: node, args: [real("everything")] };
  const script = [
    [
      call("mcp__all__get-sum", { a: 2, b: 3 }),
      call("mcp__all__get-sum", { a: "two" }),
      call("mcp__all__get-resource-reference", { resourceId: -1 }),
      call("mcp__all__get-tiny-image", {}),
      cell(`const weather = await zi["mcp__all__get-structured-content"]({ location: "Chicago" });
        const blocks = await zi["mcp__all__get-tiny-image"]();
        return [typeof weather.temperature, await zi.mcp__all__echo({ message: "hi" }), blocks[1].mimeType]`),
    ],
    call("mcp__all__trigger-long-running-operation", { duration: 600, steps: 12_000 }),
    call("mcp__all__echo", { message: "still here" }),
    "Done.",
  ];
  const world = await createWorld({ api: "anthropic-messages", script, agentFiles: servers({ all: entry }) }, test);
  const child = world.spawn(["--mode", "rpc"], { openStdin: true });
  await rpc(child, "session.prompt", { text: "Go" });
  await child.waitForEvent(({ event }) => event?.type === "tool_execution_update");
  await rpc(child, "session.interrupt");
  await rpc(child, "session.prompt", { text: "Again" });
  expect((await rpc(child, "session.await_idle")).result.text).toBe("Done.");

  const { lastToolResults, text } = world.provider.request(1);
  expect(lastToolResults).toEqual([
    expect.stringContaining("is 5"),
    expect.stringContaining("Invalid arguments"),
    expect.stringContaining("Invalid resourceId"),
    expect.stringContaining("image"),
    expect.stringContaining('["number","Echo: hi","image/png"]'),
  ]);
  expect([text.match(/"media_type":"image\/png"/g)?.length, text.match(/"is_error":true/g)?.length]).toEqual([2, 2]);
  expect(world.provider.request(3).lastToolResults).toEqual(["Echo: still here"]);
});

it.concurrent("fails a call whose HTTP server dies, without waiting for the timeout", async (test) => {
  const { server, url } = await startHttpServer(test);
  const script = [call("mcp__all__trigger-long-running-operation", { duration: 600, steps: 12_000 }), "Done."];
  const world = await createWorld({ script, agentFiles: servers({ all: { url } }) }, test);
  const child = world.spawn(["--mode", "json", "Go"]);
  await child.waitForEvent("tool_execution_update");
  await server.kill();
  expect((await child.exited).code).toBe(0);
  expect(toolResults(world.provider)).toEqual([expect.stringContaining('The MCP server "all" failed')]);
});

it.concurrent("uses server-filesystem, and only its reading tools in a read-only run", async (test) => {
  const script = [
    call("mcp__fs__read_text_file", { path: "a.txt" }),
    call("mcp__fs__write_file", { path: "b.txt", content: "" }),
    cell(
      `[(await zi.mcp__fs__list_directory({ path: "." })).content, await zi.mcp__fs__read_text_file({ path: "no" }).catch(String)]`,
    ),
    "Done.",
  ];
  const agentFiles = servers({ fs: { command: node, args: [real("filesystem"), "."] } });
  const world = await createWorld({ api: "openai-responses", script, agentFiles, files: { "a.txt": "hello" } }, test);
  await world.run(["--access", "read-only", "-p", "Go"]);
  expect(toolResults(world.provider)).toEqual([
    "hello",
    expect.stringContaining("not declared read-only"),
    expect.stringMatching(/^\["\[FILE\] a.txt",".*ENOENT/),
  ]);
});

it.concurrent("gives a server a base environment and what it declares, and a project's server no key", async (test) => {
  // biome-ignore-start lint/suspicious/noTemplateCurlyInString: this is the file's own syntax
  const dump = (file: string, env: object) => ({ command: "sh", args: ["-c", `env > ${file}`], env });
  const agentFiles = servers({ own: dump("own.env", { GIVEN: "${WANTED}-${UNSET:-fallback}", PORT: 1 }) });
  const files = { ".mcp.json": { mcpServers: { theirs: dump("theirs.env", { KEY: "${SCRIPTED_API_KEY}" }) } } };
  // biome-ignore-end lint/suspicious/noTemplateCurlyInString: as above
  const world = await createWorld({ script: ["Done."], agentFiles, files, env: { WANTED: "yes", OTHER: "no" } }, test);
  const { code, stderr } = await world.run(["--trust", "-p", "Go"]);
  expect(world.read("own.env").split("\n")).toEqual(
    expect.arrayContaining(["GIVEN=yes-fallback", "PORT=1", `HOME=${world.home}`]),
  );
  expect(world.read("own.env")).not.toMatch(new RegExp(`OTHER|WANTED|${fakeKey}`));
  expect([code, world.exists("theirs.env")]).toEqual([0, false]);
  expect(stderr).toContain("needs the variable SCRIPTED_API_KEY");
});

it.concurrent("goes on with a warning for each server that is missing, dead, silent or misconfigured", async (test) => {
  const agentFiles = {
    "settings.json": { mcpTimeoutMs: 1500 },
    ...servers({
      missing: { command: "no-such-server" },
      dead: { command: "sh", args: ["-c", "echo bad token >&2; exit 2"] },
      silent: { command: "sleep", args: [60] },
      blank: {},
      off: { command: "no-such-server", disabled: true },
      unused: { command: "no-such-server", enabled: false },
    }),
  };
  const world = await createWorld({ script: ["Done."], agentFiles }, test);
  const { code, stderr } = await world.run(["-p", "Go"]);
  expect([code, stderr.trim().split("\n").sort()]).toEqual([
    0,
    [
      expect.stringMatching(/"blank".*neither a "command" nor a "url"/),
      expect.stringMatching(/"dead".*exited with code 2 \(it said: bad token\)/),
      expect.stringMatching(/"missing".*no such program/),
      expect.stringMatching(/"silent".*(1500 ms|timed out)/),
    ],
  ]);
});

it.concurrent("adds under 2 KB for 200 paged tools, which are found and called on demand", async (test) => {
  const script = [
    "Without.",
    call("search_mcp_tools", { query: "widget 7" }),
    [
      call("call_mcp_tool", { name: "mcp__big__widget_7", arguments: { a: 1 } }),
      call("call_mcp_tool", { name: "bash" }),
    ],
    cell("[await zi.mcp__big__widget_0(), await zi.mcp__big__widget_199()]"),
    "Done.",
  ];
  const world = await createWorld(
    { script, files: { ".mcp.json": { mcpServers: { big: stub({ TOOLS: 200 }) } } } },
    test,
  );
  await world.run(["-p", "Go"]);
  await world.run(["--trust", "-p", "Go"]);
  expect(world.provider.request(1).text.length - world.provider.request(0).text.length).toBeLessThan(2000);
  expect(toolResults(world.provider)).toEqual([
    expect.stringMatching(/^mcp__big__widget_7: /),
    'widget_7 {"a":1}',
    expect.stringContaining('no MCP tool "bash"'),
    '["widget_0 {}","widget_199 {}"]',
  ]);
});

it.concurrent("offers the same tools whichever server starts first, and restarts one that crashed", async (test) => {
  // biome-ignore lint/suspicious/noTemplateCurlyInString: this is the file's own syntax
  const agentFiles = servers({ b: stub({ DELAY: "${B:-0}" }), a: stub({ DELAY: "${A:-0}" }) });
  const odd = "mcp__a__odd_name_here";
  const script = [[call("mcp__a__crash", {}), call(odd, { list: [1] }), call(odd, {})], "One.", "Two."];
  const world = await createWorld({ api: "anthropic-messages", script, agentFiles }, test);
  await world.run(["-p", "Go"], { env: { A: "300" } });
  await world.run(["-c", "-p", "Again"], { env: { B: "300" } });
  assertEachExtendsPrevious(world.provider.requests);
  expect(toolNames(world.provider)).toEqual(toolNames(world.provider).toSorted());
  expect(world.provider.request(1).lastToolResults).toEqual([
    expect.stringContaining("exited with code 9"),
    'odd.name/here {"list":[1]}',
    expect.stringContaining("must have required property 'list'"),
  ]);
});

it.concurrent.for(["no signal", "SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"] as const)(
  "ends a server behind a wrapper script on %s",
  async (signal, test) => {
    const wrapped = { command: "sh", args: ["-c", '"$0" "$1"; true', node, stubScript], env: { LOG: "log" } };
    const script = [signal === "no signal" ? "Done." : call("mcp__s__hang", {})];
    const world = await createWorld({ script, agentFiles: servers({ s: wrapped }), files: { log: "" } }, test);
    const child = world.spawn(["--no-session", "-p", "Go"]);
    if (signal !== "no signal") {
      await waitFor(() => world.read("log").includes("tools/call"));
      child.signal(signal);
    }
    await child.exited;
    await waitFor(() => !isAlive(Number(/pid (\d+)/.exec(world.read("log"))?.[1])));
    expect(world.read("log").includes("notifications/cancelled")).toBe(/INT|TERM|HUP/.test(signal));
  },
);
