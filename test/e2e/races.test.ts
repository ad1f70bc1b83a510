import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, it } from "vitest";
import { rpc } from "../integrations/support.ts";
import { apis, call, createWorld, cut, httpError, type Json, type Reply, waitFor } from "../support/index.ts";

const moves = Number(process.env.ZI_TEST_MOVES ?? 150);
const seed = Number(process.env.ZI_TEST_SEED ?? 1);

const read = call("read", { path: "a" });
const reply = fc.constantFrom<Reply>(
  "Done.",
  { thinking: "Hm.", text: "Long. ".repeat(1500) },
  { thinking: "Look.", calls: [read] },
  Array(12).fill(read),
  { text: ["Slow", "ly."], afterDeltas: 1, pause: () => sleep(15) },
  cut("Hal"),
  httpError(500),
);
const prompt = (delivery: string) => ["session.prompt", { delivery }] as const;
const move = fc.constantFrom<readonly [string, object?]>(
  ...["direct", "steer", "steer", "steer", "follow_up", "continue"].map(prompt),
  ["session.interrupt"],
  ["session.compact"],
  ["session.await_idle"],
  ["model.select", { provider: "scripted", id: "m" }],
  ["model.select", { provider: "other", id: "m" }],
  ["toggle reading"],
);

const inputsIn = (events: Json[]): string[] =>
  events.flatMap(({ type, message }) =>
    type === "message_end" && message.role === "user" && !message.origin ? message.content[0].text : [],
  );

it.concurrent.for(apis)(
  "accounts for every input once under random prompts, interrupts, compactions and model switches over %s",
  { timeout: 60_000 + moves * 100 },
  async (api, test) => {
    const replies = fc.sample(fc.noBias(reply), { seed, numRuns: 101 });
    const script = ({ tools }, index: number) => (tools.length ? replies[index % replies.length] : "Summary.");
    const setup = { script, model: { contextWindow: 12_000, maxTokens: 4000, reasoning: true } };
    const agentFiles = { "settings.json": { retryBaseDelayMs: 1 } };
    const world = await createWorld({ ...setup, api, agentFiles, files: { a: "é\n".repeat(50) } }, test);
    await world.addProvider("other", { ...setup, api: apis.at(apis.indexOf(api) - 1) });
    const zi = world.spawn(["--mode", "rpc"], { openStdin: true });
    const { stdout } = zi.process;
    await zi.waitForEvent("ready");

    const sent: string[] = [];
    const pause = fc.constantFrom(0, 0, 1, 5, 25);
    for (const [[method, params], ms] of fc.sample(fc.noBias(fc.tuple(move, pause)), { seed, numRuns: moves })) {
      const id = `input ${sent.length}`;
      if (method === "toggle reading") stdout.isPaused() ? stdout.resume() : stdout.pause();
      else {
        sent.push(id);
        zi.send({ version: 1, id, method, params: method === "session.prompt" ? { ...params, text: id } : params });
      }
      if (ms) await sleep(ms);
    }
    stdout.resume();
    await waitFor(() => zi.stdout.split('"type":"response"').length > sent.length);
    await rpc(zi, "session.await_idle");
    zi.closeStdin();
    const { code, stderr, events: frames } = await zi.exited;

    expect([code, stderr]).toEqual([0, ""]);
    const answers = frames.filter(({ id }) => id?.startsWith("input"));
    expect(answers.map(({ id }) => id).sort()).toEqual(sent.sort());
    const events = frames.flatMap(({ event }) => event ?? []);
    const outline = events.map(({ type }) => /^agent_(.*)/.exec(type)?.[1] ?? "").join("");
    expect(outline).toMatch(/^(startendsettled)+$/);
    expect(zi.stdout).not.toContain("internal_error");

    // A prompt that is stopped before its first step settles without having said anything.
    const starts = events.flatMap(({ type }, index) => (type === "agent_start" ? index : []));
    const silent = starts.filter((start, index) => inputsIn(events.slice(start, starts[index + 1])).length === 0);
    const admitted = answers.filter(({ method, ok }) => method === "session.prompt" && ok);
    const seen = [
      ...inputsIn(events),
      ...answers.flatMap(({ result }) => result?.dropped ?? []).map(({ text }) => text),
    ];
    expect(new Set(seen).size).toBe(seen.length);
    expect(seen.length + silent.length).toBe(admitted.length);
  },
);
