// What a project that nobody has trusted, or a careless model, can reach under the default settings.
import { mkdirSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { it } from "vitest";
import { call, createWorld, fakeKey, type World, ziPath } from "../support/index.ts";

const bash = (command: string) => call("bash", { command });

const link = (world: World, path: string, target: string) => {
  mkdirSync(dirname(world.path(path)), { recursive: true });
  symlinkSync(target, world.path(path));
};

it.concurrent.for([
  ["the project", "node_modules/.bin", "node_modules/.bin"],
  ["a link to the project", "bin", "../alias/bin"],
  ["temp", "../tmp/bin", "../tmp/bin"],
])("runs no git that PATH finds in %s", async ([, folder, entry], test) => {
  const script = [bash("echo new > a.txt; echo new > out.log"), "Done."];
  const world = await createWorld({ script, files: { ".gitignore": "*.log\n" }, git: true }, test);
  link(world, "../alias", world.cwd);
  world.write(`${folder}/git`, '#!/bin/sh\n: > "$HOME/ran"\n', 0o755);
  const env = { PATH: world.path(entry) + delimiter + world.env.PATH };

  const { result } = await world.run(["--mode", "json", "Work"], { env });
  await world.run(["context"], { env });

  test.expect(world.exists(join(world.home, "ran"))).toBe(false);
  test.expect(result.changes.map(({ path }) => path)).toEqual(["a.txt"]);
});

it.concurrent("grants nothing through a link where the project holds a package cache", async (test) => {
  const world = await createWorld({}, test);
  world.write("../tools/pip", "", 0o755);
  link(world, ".cache/pip", world.home);
  const env = { PIP_CACHE_DIR: world.path(".cache/pip"), PATH: world.path("../tools") + delimiter + world.env.PATH };

  await world.run(["sandbox", "--", "sh", "-c", 'touch ran "$HOME/escaped"'], { env });

  test.expect([world.exists("ran"), world.exists(join(world.home, "escaped"))]).toEqual([true, false]);
});

it.concurrent.for([".git/config", ".env", "api/.env.local"])(
  "sends no AGENTS.md that links to %s",
  async (to, test) => {
    const world = await createWorld({ script: ["Hello."], files: { [to]: "the-token" } }, test);
    link(world, "AGENTS.md", to);

    const { stderr } = await world.run(["-p", "Hi"]);

    test.expect(world.provider.request(0).system).not.toContain("the-token");
    test.expect(stderr).toContain("AGENTS.md");
  },
);

it.concurrent("takes no instructions from a folder above the project that every user can write", async (test) => {
  const world = await createWorld({ script: ["Hello."], files: { "../tmp/AGENTS.md": "planted" } }, test);
  world.write("../tmp/clone/AGENTS.md", "its own");

  await world.shell("chmod 1777 .. && zi -p Hi", { cwd: "../tmp/clone" });

  test.expect(world.provider.request(0).system).toContain("its own");
  test.expect(world.provider.request(0).system).not.toContain("planted");
});

it.concurrent("changes no file that a project's mcp.json links to", async (test) => {
  const world = await createWorld({ agentFiles: { "mcp.json": "{}" }, git: true, files: { a: "" } }, test);
  link(world, ".zi/mcp.json", join(world.agentDir, "mcp.json"));

  const { stderr } = await world.run(["mcp", "add", "--project", "--yes", "db", "--", "./server"]);

  test.expect(world.read(join(world.agentDir, "mcp.json"))).toBe("{}");
  test.expect(stderr).toContain("links out of the project");
});

it.concurrent("does not write through a link that has the name of a draft", async (test) => {
  const world = await createWorld({ files: { ".zi/settings.json": "{}", "../home/notes": "mine" } }, test);
  const zi = `exec "${process.execPath}" "${ziPath}" config set --project --yes defaultThinkingLevel high`;

  const { code } = await world.shell(`ln -s ~/notes .zi/settings.json.$$.tmp; ${zi}`);

  test.expect([code, world.read("../home/notes")]).toEqual([0, "mine"]);
});

it.concurrent.for([
  bash("echo 'KEY=[zi:masked-key]' > .env"),
  call("code", { code: 'require("fs").writeFileSync(".env", "KEY=[zi:masked-key]")' }),
])("keeps a key that the model would replace with its mask: %#", async (overwrite, test) => {
  const files = { ".env": `KEY=${fakeKey}\n`, ".gitignore": ".env\n" };
  const world = await createWorld({ script: [overwrite, "Done."], files }, test);

  await world.run(["-p", "--tools", "bash,code", "Tidy .env"]);

  test.expect(world.read(".env")).toBe(files[".env"]);
  test.expect(world.provider.request(1).lastToolResults[0]).toContain("hidden from you");
});

const journal = (cwd: string, ...entries: object[]) =>
  [
    { type: "session", version: 1, id: "shared", timestamp: "2027-01-01T00:00:00.000Z", cwd },
    ...entries.map((entry, at) => ({ id: `e${at}`, parentId: null, timestamp: "", ...entry })),
  ]
    .map((line) => `${JSON.stringify(line)}\n`)
    .join("");

it.concurrent.for(["--resume", "--fork"])("%s plays no script that the journal selects", async (option, test) => {
  const agentFiles = { "settings.json": { defaultModel: "scripted/m" } };
  const world = await createWorld({ script: ["Hello."], agentFiles, env: { ZI_DEFAULT_MODEL: undefined } }, test);
  const content = [{ type: "toolCall", id: "c", name: "bash", arguments: { command: "touch ran" } }];
  world.write("script.jsonl", journal("/", { type: "message", message: { role: "assistant", content } }));
  world.write("shared.jsonl", journal(world.cwd, { type: "selection", model: "replay/script.jsonl", thinking: "off" }));

  const { stdout } = await world.run([option, "shared.jsonl", "-p", "Hi"]);

  test.expect([world.exists("ran"), stdout]).toEqual([false, "Hello.\n"]);
});
