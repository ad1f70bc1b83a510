import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync, rmSync, utimesSync } from "node:fs";
import * as Schema from "effect/Schema";
import { expect, it } from "vitest";
import { ContextSnapshot, contextSnapshot, nextActionsOf } from "../../src/operations/context.ts";
import { nameForPath } from "../../src/platform/paths.ts";
import { makeWorld, skill } from "../resources/world.ts";

it("lists every broken file as a problem with a next action, and still reports the rest", async () => {
  const world = makeWorld({
    "agent/settings.json": "{\n,",
    "agent/trust.json": "{\n\n,",
    "agent/models.json": "]",
    "agent/mcp.json": "]",
    "agent/skills/bad/SKILL.md": "No front matter",
    "agent/skills/good/SKILL.md": skill("good"),
    "repo/.zi/SYSTEM.md": "project",
  });
  const snapshot = Schema.decodeUnknownSync(ContextSnapshot)(await world.run(contextSnapshot()));
  const messages = snapshot.problems.items.map(({ message }) => message).join("\n");
  for (const place of ["settings.json:2", "trust.json:3", "models.json:1", "mcp.json:1", "SKILL.md:1"]) {
    expect(messages).toContain(place);
  }
  expect(snapshot.problems.items.filter(({ nextActions }) => nextActions.length === 0)).toEqual([]);
  expect(snapshot.resources.skills.items).toEqual(["skill:good"]);
  expect(snapshot.trust.leftOut.items).toEqual([world.path("repo/.zi/SYSTEM.md")]);
  expect(world.warnings).toEqual([]);
});

it("names the model and the providers without asking them, and says when there are none", async () => {
  const world = makeWorld();
  const bare = await world.run(contextSnapshot(), "home");
  expect(bare).toMatchObject({ model: null, git: null, providers: { count: 0 } });
  expect(bare.problems.items).toContainEqual(expect.objectContaining({ code: "no_model" }));
  const local = { api: "openai-chat", baseUrl: "http://127.0.0.1:1/v1" };
  world.write({ "agent/models.json": { providers: { local } }, "agent/settings.json": { defaultModel: "coder" } });
  expect(await world.run(contextSnapshot(), "home")).toMatchObject({
    model: "local/coder",
    providers: { items: ["local"] },
  });
});

it("stays within 8 KiB, keeps its counts and masks keys", async () => {
  const world = makeWorld();
  const key = "sk-a-key-pasted-into-a-prompt";
  world.env.OPENAI_API_KEY = key;
  for (let index = 0; index < 60; index++) {
    const name = `${"é".repeat(100)}${index}`;
    world.write({ [`agent/prompts/${name}.md`]: "text", [`agent/subagents/${name}.md`]: "broken" });
  }
  const lines = [
    { type: "session", version: 1, id: "s1", timestamp: "2026-01-01T00:00:00.000Z", cwd: world.path("home") },
    {
      id: "1",
      parentId: null,
      timestamp: "",
      type: "title",
      title: `use ${key}`,
    },
  ];
  world.write({
    [`agent/sessions/${nameForPath(world.path("home"))}/s1.jsonl`]: lines
      .map((line) => `${JSON.stringify(line)}\n`)
      .join(""),
  });
  const data = await world.run(contextSnapshot(), "home");
  expect(Buffer.byteLength(JSON.stringify({ data, nextActions: nextActionsOf(data) }, null, 2))).toBeLessThan(8000);
  expect(data.resources.templates.count).toBe(60);
  expect(data.problems.count).toBeGreaterThanOrEqual(60);
  expect(data.recentSessions).toMatchObject([{ id: "s1", title: "use [zi:masked-key]" }]);
});

it("reads git's state without running a program that the repository configures, or writing to it", async () => {
  const world = makeWorld({ "repo/.gitattributes": "*.txt filter=Mark", "repo/a.txt": "a", "repo/b.txt": "b" });
  world.env.PATH = `.:${process.env.PATH}`;
  const env = { PATH: process.env.PATH, HOME: world.path("home") };
  const git = (...args: Array<string>) => execFileSync("git", args, { cwd: world.path("repo"), env, stdio: "pipe" });
  rmSync(world.path("repo/.git"), { recursive: true });
  git("init", "-b", "topic");
  git("add", ".");
  git("-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "first");
  const marker = world.path("marker");
  for (const program of ["repo/git", "repo/.git/hooks/post-index-change"]) {
    world.write({ [program]: `#!/bin/sh\ntouch '${marker}'\n` });
    chmodSync(world.path(program), 0o755);
  }
  for (const key of ["core.fsmonitor", "filter.Mark.clean", "filter.Mark.process"])
    git("config", key, world.path("repo/git"));
  git("config", "filter.Mark.required", "true");
  world.write({ "repo/a.txt": "x" });
  utimesSync(world.path("repo/b.txt"), 1, 1);
  const index = readFileSync(world.path("repo/.git/index"));

  expect((await world.run(contextSnapshot())).git).toMatchObject({
    branch: "topic",
    changed: 1,
    untracked: 1,
    conflicts: 0,
  });
  expect(existsSync(marker)).toBe(false);
  expect(readFileSync(world.path("repo/.git/index"))).toEqual(index);
});

it("reports an agent directory that cannot be written, and names the option that moves it", async () => {
  const { problems } = await makeWorld({ agent: "a file" }).run(contextSnapshot());
  expect(problems.items).toContainEqual(
    expect.objectContaining({ severity: "error", message: expect.stringContaining("--agent-dir") }),
  );
});
