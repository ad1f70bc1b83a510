import { join } from "node:path";
import { expect, it } from "vitest";
import { keys, openTerminal } from "../modes/interactive/terminal.ts";
import { createProvider, createWorld, fakeKey, snapshot, type TestScope } from "../support/index.ts";

/** No key and no default model. Every local candidate is one of the test's own servers, and has no models unless given. */
async function newcomer(test: TestScope, lmstudio?: string) {
  const env = { SCRIPTED_API_KEY: undefined, ZI_DEFAULT_MODEL: undefined };
  const world = await createWorld({ script: ["Hello there."], env }, test);
  const baseUrl = (await createProvider([], { apiKey: null, models: [] }, test)).baseUrl("openai-chat");
  const file = join(world.agentDir, "models.json");
  const local = { ollama: { baseUrl }, "llama.cpp": { baseUrl }, lmstudio: { baseUrl: lmstudio ?? baseUrl } };
  world.write(file, { providers: { ...JSON.parse(world.read(file)).providers, ...local } });
  return world;
}

it.concurrent("leads a newcomer through /login to a first answer, and never shows the key", async (test) => {
  const world = await newcomer(test);
  const zi = openTerminal(world, test);
  await zi.see("zi needs a model. Type /login");
  await zi.enter("Say hello");
  await zi.see("Choose a provider");
  await zi.enter("scripted");
  await zi.see("Paste your API key for scripted");
  zi.type(keys.paste(`${fakeKey}\n`));
  await zi.see("••••••••");
  zi.type(keys.enter);
  await zi.see("Hello there.");

  expect(zi.output).not.toContain(fakeKey.slice(-8));
  const holders = Object.keys(snapshot(world.agentDir)).filter((path) => {
    const isFile = /\.jsonl?$/.test(path);
    return isFile && world.read(join(world.agentDir, path)).includes(fakeKey);
  });
  expect(holders).toEqual(["auth.json"]);

  await zi.ready();
  await zi.enter("/logout scripted");
  await zi.see("Remove the key?");
  zi.type("1");
  await zi.see("no model · /login");
  expect(world.read(join(world.agentDir, "auth.json"))).not.toContain(fakeKey);
});

it.concurrent("offers a running local server, and makes its model the default", async (test) => {
  const server = await createProvider(["Local hello."], { apiKey: null, models: ["small", "large"] }, test);
  const world = await newcomer(test, server.baseUrl("openai-chat"));
  const zi = openTerminal(world, test, ["Say hello"]);
  await zi.see(/→ lmstudio +running at 127/);
  zi.type(keys.enter);
  await zi.see("Choose a model");
  await zi.enter("large");
  await zi.see("Local hello.");
  expect(server.request(0).body.model).toBe("large");
  expect(JSON.parse(world.read(join(world.agentDir, "settings.json")))).toMatchObject({ defaultModel: "large" });
});

it.concurrent("keeps a prompt when the login is cancelled, and does not repeat a key typed after /login", async (test) => {
  const zi = openTerminal(await newcomer(test), test);
  await zi.enter("/login scripted my-secret");
  await zi.see("Give only a provider's name");
  await zi.enter("Say hello");
  await zi.see("Choose a provider");
  zi.type(keys.escape);
  await zi.until("the prompt to come back", () => zi.cursor.line === "› Say hello");
  expect(zi.text).not.toContain("my-secret");
});
