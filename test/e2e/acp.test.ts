import { spawn } from "node:child_process";
import { once } from "node:events";
import { Readable, Writable } from "node:stream";
import * as Acp from "@agentclientprotocol/sdk";
import { expect, it, onTestFinished } from "vitest";
import { call, createWorld, stall, waitFor, ziPath } from "../support/index.ts";

const { agent, client } = Acp.methods;

const asEditor = async (world, work) => {
  const child = spawn(process.execPath, [ziPath, "acp"], {
    env: world.env,
    cwd: world.tmp,
    stdio: ["pipe", "pipe", "inherit"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const exited = once(child, "exit");
  const updates = [];
  const questions = [];
  await Acp.client({ name: "test" })
    .onNotification(client.session.update, ({ params }) => void updates.push(params.update))
    .onRequest(client.session.requestPermission, ({ params }) => {
      const kind = questions.push(params) === 1 ? "allow_once" : "reject_once";
      return {
        outcome: { outcome: "selected", optionId: params.options.find((option) => option.kind === kind).optionId },
      };
    })
    .connectWith(Acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)), async (zi) => {
      await zi.request(agent.initialize, { protocolVersion: Acp.PROTOCOL_VERSION });
      await work(zi, updates, questions);
      await waitFor(() => updates.some(({ sessionUpdate }) => sessionUpdate === "available_commands_update"));
    });
  child.stdin.end();
  expect((await exited)[0]).toBe(0);
};

it("serves an edit, permission requests, a cancellation and a reload to the SDK's client", async () => {
  const edit = call("edit", { path: "a.txt", edits: [{ oldText: "old", newText: "new" }] });
  const outside = (path: string) => call("write", { path, content: "x" });
  const world = await createWorld({
    script: [[edit, outside("../yes"), outside("../no")], "Edited.", stall("Hm")],
    files: { "a.txt": "old\n" },
  });
  const place = { cwd: world.cwd, mcpServers: [] };
  let sessionId = "";

  await asEditor(world, async (zi, updates, questions) => {
    const created = await zi.request(agent.session.new, place);
    sessionId = created.sessionId;
    expect(created.configOptions[0]).toMatchObject({ id: "model", currentValue: "scripted/m" });
    const context = { type: "resource", resource: { uri: "file:///notes", text: "from the buffer" } };
    const prompt = (text: string) =>
      zi.request(agent.session.prompt, { sessionId, prompt: [{ type: "text", text }, context] });

    expect(await prompt("Edit it")).toEqual({ stopReason: "end_turn" });
    expect(world.provider.request(0).text).toContain("from the buffer");
    expect([world.read("a.txt"), world.exists("../yes"), world.exists("../no"), questions.length]).toEqual([
      "new\n",
      true,
      false,
      2,
    ]);
    expect(updates.find(({ status }) => status === "completed").content).toEqual([
      { type: "diff", path: world.path("a.txt"), oldText: "old\n", newText: "new\n" },
    ]);

    const cancelled = prompt("Think");
    await waitFor(() => updates.some(({ content }) => content?.text === "Hm"));
    await zi.notify(agent.session.cancel, { sessionId });
    expect(await cancelled).toEqual({ stopReason: "cancelled" });
  });
  const journal = (await world.run(["sessions", "list", "-o", "json"])).json.data.sessions[0].path;
  const compaction = { id: "k", parentId: null, timestamp: "", type: "compaction", summary: "All done.", keep: [] };
  world.write(journal, `${world.read(journal)}${JSON.stringify(compaction)}\n`);

  await asEditor(world, async (zi, updates) => {
    expect((await zi.request(agent.session.list, { cwd: world.cwd })).sessions).toMatchObject([
      { sessionId, title: "Edit it" },
    ]);
    await zi.request(agent.session.load, { ...place, sessionId });
    await waitFor(() => updates.some(({ content }) => content?.text === "Edited."));
    await expect(zi.request(agent.session.prompt, { sessionId: "nope", prompt: [] })).rejects.toThrow("not open");
  });
});

it("keeps a mention's place in its sentence, and obeys a cancellation right behind a prompt", async () => {
  const world = await createWorld({ script: ({ text }) => (text.includes("Wait") ? stall() : "Same.") });
  const text = (value: string) => ({ type: "text", text: value });
  const mention = { type: "resource", resource: { uri: "file:///a", text: "A" } };

  await asEditor(world, async (zi) => {
    const { sessionId } = await zi.request(agent.session.new, { cwd: world.cwd, mcpServers: [] });
    await zi.request(agent.session.prompt, { sessionId, prompt: [text("Compare "), mention, text(" with b")] });
    expect(world.provider.request(0).text).toContain("Compare file:///a with b");

    const cancelled = zi.request(agent.session.prompt, { sessionId, prompt: [text("Wait")] });
    await zi.notify(agent.session.cancel, { sessionId });
    expect(await cancelled).toEqual({ stopReason: "cancelled" });
  });
});
