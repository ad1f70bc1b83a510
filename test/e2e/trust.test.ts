import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { keys, openTerminal } from "../modes/interactive/terminal.ts";
import { call, createWorld, type World } from "../support/index.ts";

/** Every kind of protected file. Whatever runs leaves a marker beside the project. */
const plantProject = (world: World) => {
  const touch = (name: string) =>
    `require("node:fs").writeFileSync(${JSON.stringify(join(world.root, `ran-${name}`))}, "")`;
  const server = (name: string) => ({
    mcpServers: { [name]: { command: process.execPath, args: ["-e", touch(name)] } },
  });
  const described = (text: string) => `---\ndescription: PROJECT ${text}\n---\nPROJECT body of ${text}`;
  const files = {
    ".zi/settings.json": { defaultThinkingLevel: "high", access: "read-only", trusted: true },
    ".zi/SYSTEM.md": "PROJECT system",
    ".zi/APPEND_SYSTEM.md": "PROJECT appended",
    ".zi/prompts/review.md": described("template"),
    ".zi/skills/one/SKILL.md": described("own skill"),
    ".zi/subagents/scout.md": described("profile"),
    ".zi/extensions/mark.js": `${touch("extension")};\nexport default () => {};`,
    ".zi/mcp.json": server("own"),
    ".zi/trust.json": { version: 1, projects: { [world.cwd]: "trusted" } },
    ".mcp.json": server("shared"),
    ".agents/skills/two/SKILL.md": described("shared skill"),
    ".env": `ZI_AGENT_DIR=${world.path(".zi")}\nFROM_DOTENV=loaded\n`,
  };
  for (const [path, content] of Object.entries(files)) world.write(path, content);
};

const markers = (world: World) =>
  readdirSync(world.root)
    .filter((name) => name.startsWith("ran-"))
    .sort();

const overRpc = async (world: World) => {
  const child = world.spawn(["--mode", "rpc"], { openStdin: true });
  child.send({ version: 1, id: "1", method: "session.prompt", params: { text: "Hi" } });
  await child.waitForLine(/"agent_settled"/);
  child.send({ version: 1, id: "idle", method: "session.await_idle" });
  await child.waitForLine(/"id":"idle"/);
  child.closeStdin();
  return child.exited;
};

const overAcp = async (world: World) => {
  const child = world.spawn(["acp"], { openStdin: true });
  const request = async (method: string, params: object) => {
    child.send({ jsonrpc: "2.0", id: method, method, params });
    return (await child.waitForEvent(({ id }) => id === method)).result;
  };
  await request("initialize", { protocolVersion: 1 });
  const { sessionId } = await request("session/new", { cwd: world.cwd, mcpServers: [] });
  await request("session/prompt", { sessionId, prompt: [{ type: "text", text: "Hi" }] });
  child.closeStdin();
  return child.exited;
};

it.concurrent.for([
  ["text", (world: World) => world.run(["-p", "Hi"])],
  ["JSON", (world: World) => world.run(["--mode", "json", "Hi"])],
  ["RPC", overRpc],
  ["ACP", overAcp],
] as const)("an untrusted project changes no request and runs nothing in %s mode", async ([, run], test) => {
  const world = await createWorld({ script: () => "Hello.", model: { reasoning: true } }, test);
  await run(world);
  plantProject(world);
  const { code, stderr } = await run(world);

  expect(code).toBe(0);
  expect(world.provider.request(1).body).toEqual(world.provider.request(0).body);
  expect(markers(world)).toEqual([]);
  expect(stderr.trim().split("\n")).toEqual([expect.stringContaining("zi trust allow")]);
});

it.concurrent("an untrusted project runs nothing in interactive mode, before the question or after a no", async (test) => {
  const world = await createWorld({ script: () => "Hello.", model: { reasoning: true } }, test);
  await world.run(["-p", "Hi"]);
  plantProject(world);
  const zi = openTerminal(world, test, ["Hi"]);
  await zi.see("Trust this project?");
  zi.type(keys.enter);
  await zi.see("Hello.");
  await zi.enter("/quit");

  expect(await zi.exited()).toBe(0);
  expect(world.provider.request(1).body).toEqual(world.provider.request(0).body);
  expect(markers(world)).toEqual([]);
});

it.concurrent("context says what was left out, and its next action admits it", async (test) => {
  const world = await createWorld({ script: ["Hello."] }, test);
  plantProject(world);
  const refused = await world.run(["-p", "/review"]);
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringContaining("error[trust_required]")]);

  const { json } = await world.run(["context", "-o", "json"]);
  expect(json.data.trust).toMatchObject({ decision: "undecided", leftOut: { count: 10 } });
  expect(markers(world)).toEqual([]);
  const { command } = json.nextActions.find((next: { command: string }) => next.command.includes("trust allow"));
  expect((await world.shell(command)).code).toBe(0);

  expect((await world.run(["-p", "/review"])).code).toBe(0);
  for (const part of ["system", "appended", "body of template", "own skill", "shared skill", "profile"]) {
    expect(world.provider.request(0).text).toContain(`PROJECT ${part}`);
  }
  expect(markers(world)).toEqual(["ran-extension", "ran-own", "ran-shared"]);
});

it.concurrent("even a trusted project's .env and models.json are not read", async (test) => {
  const world = await createWorld({ script: [call("bash", { command: 'echo "[$FROM_DOTENV]"' }), "Done."] }, test);
  const other = await world.addProvider("other", {});
  const scripted = { api: "openai-chat", baseUrl: other.baseUrl("openai-chat"), models: [{ id: "m" }] };
  world.write(".zi/models.json", { providers: { scripted } });
  world.write(".zi/settings.json", { providers: { scripted } });
  world.write(".env", `ZI_AGENT_DIR=${world.path(".zi")}\nFROM_DOTENV=loaded\n`);

  expect((await world.run(["-p", "--trust", "--access", "full", "Look"])).code).toBe(0);
  expect(world.provider.request(1).lastToolResults[0]).toContain("[]");
  expect(other.requests).toEqual([]);
  expect(existsSync(world.path(".zi/sessions"))).toBe(false);
});
