import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import * as Effect from "effect/Effect";
import * as Redacted from "effect/Redacted";
import { expect, it } from "vitest";
import { findLocalServers, listProviders, login, logout, useLocalServer } from "../../src/operations/auth.ts";
import { setUp } from "../providers/setup.ts";
import { createProvider, fakeKey, snapshot } from "../support/index.ts";

const key = (text: string) => Effect.succeed(Redacted.make(text));
const logIn = (id: string, text: string) => Effect.flatMap(login(id, key(text)), ({ perform }) => perform);
const statusOf = (id: string) => Effect.map(listProviders, (all) => all.find((provider) => provider.id === id));

it("stores a key privately with its origin, and needs confirmation to replace or remove it", async () => {
  const { run, fail, dir } = setUp({ env: { GROQ_API_KEY: "from-the-variable" } });
  const path = join(dir, "auth.json");
  const first = await run(login("groq", key(` ${fakeKey}\r\n`)));
  expect([first.needsConfirmation, snapshot(dir)]).toEqual([false, {}]);

  await run(first.perform);

  const providers = { groq: { key: fakeKey, origin: "https://api.groq.com" } };
  expect(JSON.parse(readFileSync(path, "utf8"))).toEqual({ version: 1, providers });
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect(await run(statusOf("groq"))).toMatchObject({ configured: true, keySource: "auth.json" });
  expect(JSON.stringify(await run(listProviders))).not.toContain(fakeKey);
  expect((await run(login("groq", key("other")))).needsConfirmation).toBe(true);

  const removal = await run(logout("groq"));
  await run(removal.perform);

  expect(removal.needsConfirmation).toBe(true);
  expect(await run(statusOf("groq"))).toMatchObject({ keySource: "GROQ_API_KEY", storedFor: null });
  expect((await fail(logout("groq"))).code).toBe("not_found");
});

it("loses no key when logins run at once", async () => {
  const { run } = setUp();
  const ids = ["openai", "groq", "xai", "zai", "mistral"];
  await Promise.all(ids.map((id) => run(logIn(id, fakeKey))));
  expect((await run(listProviders)).filter(({ configured }) => configured)).toHaveLength(ids.length);
});

it.for([
  ["opnai", fakeKey, undefined, "not_found"],
  ["openai", "two\nlines", undefined, "invalid_input"],
  ["openai", fakeKey, "{oops", "invalid_config"],
  ["openai", fakeKey, '{"version":2,"providers":[]}', "unsupported_version"],
] as const)("changes nothing for provider %s, key %j and store %j", async ([id, text, store, code]) => {
  const { fail, dir } = setUp({ files: store ? { "auth.json": store } : {} });
  const before = snapshot(dir);
  expect((await fail(logIn(id, text))).code).toBe(code);
  expect(snapshot(dir)).toEqual(before);
});

it("finds the local servers that answer, and saves the one chosen", async () => {
  const running = await createProvider([], { apiKey: null, models: ["nomic-embed-text", "coder"] });
  const empty = await createProvider([], { apiKey: null, models: null });
  const baseUrl = running.baseUrl("openai-chat");
  const silent = { baseUrl: empty.baseUrl("openai-chat") };
  const providers = { ollama: silent, "llama.cpp": { baseUrl }, lmstudio: silent };
  const { run, dir } = setUp({ providers, files: { "settings.json": '{\n  // Mine\n  "access": "full"\n}\n' } });

  const found = await run(findLocalServers);
  expect(found).toEqual([{ provider: "llama.cpp", baseUrl, models: ["coder"] }]);
  const reference = await run(
    Effect.flatMap(useLocalServer(found[0] as (typeof found)[0], "coder"), ({ perform }) => perform),
  );

  expect(reference).toBe("llama.cpp/coder");
  expect(readFileSync(join(dir, "settings.json"), "utf8")).toMatch(
    /Mine.*"defaultProvider": "llama.cpp".*"defaultModel": "coder"/s,
  );
});
