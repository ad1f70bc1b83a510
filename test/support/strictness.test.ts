import { describe, expect, it } from "vitest";
import { type Api, apis, createProvider, type Dialect, fakeKey, type Json, type Provider } from "./index.ts";
import { wires } from "./provider/wire/index.ts";

interface Shapes {
  body(history: Json[]): object;
  call(id: string, args?: string): object;
  result(id: string): object;
  thought(signature: string): object[];
}

const user = (content: Json = "Hello") => ({ role: "user", content });
const assistant = (content: Json) => ({ role: "assistant", content });

const shapes: Record<Api, Shapes> = {
  "openai-chat": {
    body: (messages) => ({ messages }),
    call: (id, args = "{}") => ({
      ...assistant(null),
      tool_calls: [{ id, type: "function", function: { name: "read", arguments: args } }],
    }),
    result: (id) => ({ role: "tool", tool_call_id: id, content: "ok" }),
    thought: (signature) => [{ ...assistant("Hi"), reasoning_details: [{ text: "Hmm", signature }] }],
  },
  "openai-responses": {
    body: (input) => ({ input }),
    call: (id, args = "{}") => ({ type: "function_call", call_id: id, name: "read", arguments: args }),
    result: (id) => ({ type: "function_call_output", call_id: id, output: "ok" }),
    thought: (signature) => [
      { type: "reasoning", id: "rs_1", summary: [], encrypted_content: signature },
      assistant("Hi"),
    ],
  },
  "anthropic-messages": {
    body: (messages) => ({ messages, max_tokens: 100 }),
    call: (id, args) => assistant([{ type: "tool_use", id, name: "read", input: args ?? {} }]),
    result: (id) => user([{ type: "tool_result", tool_use_id: id, content: "ok" }]),
    thought: (signature) => [
      assistant([
        { type: "thinking", thinking: "Hmm", signature },
        { type: "text", text: "Hi" },
      ]),
    ],
  },
};

function post(provider: Provider, api: Api, history: Json[], extra: object = {}, key = fakeKey) {
  return fetch(provider.url + wires[api].path, {
    method: "POST",
    headers: key ? { authorization: `Bearer ${key}` } : {},
    body: JSON.stringify({ model: "m", stream: true, ...shapes[api].body(history), ...extra }),
  });
}

async function verdict(api: Api, history: Json[], extra?: object, dialect?: Dialect): Promise<string> {
  const provider = await createProvider(["Fine."], { dialect });
  const { status } = await post(provider, api, history, extra);
  return [status, ...provider.takeViolations()].join(" ");
}

describe.for(apis)("over %s", (api) => {
  const { call, result, thought } = shapes[api];
  const longId = "x".repeat(65);

  it("accepts a well-formed history", async () => {
    expect(await verdict(api, [user("😀"), call("a"), result("a"), assistant("Done"), user()])).toBe("200");
  });

  it.for<[string, Json[], RegExp]>([
    ["a call without a result", [call("a"), user()], /a has no result/],
    ["a result without a call", [result("a")], /answers no open call/],
    ["a result that comes late", [call("a"), user(), result("a")], /a has no result/],
    ["a second result", [call("a"), result("a"), result("a")], /answers no open call/],
    ["an id used twice", [call("a"), result("a"), call("a"), result("a")], /duplicate tool call id/],
    ["an empty id", [call(""), result("")], /invalid tool call id/],
    ["a long id", [call(longId), result(longId)], /invalid tool call id/],
    ["cut-off arguments", [call("a", '{"pa'), result("a")], /not a valid JSON object/],
    ["a signature from elsewhere", [...thought("foreign"), user()], /invalid signature/],
    ["a lone surrogate", [user("😀".slice(0, 1))], /lone surrogate/],
    ["an empty assistant message", [assistant(""), user()], /empty assistant message/],
    ["a message that is not an object", [null], /malformed request/],
  ])("rejects %s", async ([, history, reason]) => {
    expect(await verdict(api, [user(), ...history])).toMatch(new RegExp(`^400 .*${reason.source}`));
  });

  it("rejects an unknown field", async () => {
    expect(await verdict(api, [user()], { colour: "red" })).toBe("400 request 0: unknown field colour");
  });

  it("rejects a missing or wrong key", async () => {
    const provider = await createProvider([]);

    for (const key of ["", "other"]) expect((await post(provider, api, [user()], {}, key)).status).toBe(401);

    expect(provider.takeViolations()).toEqual(["request 0: missing API key", "request 1: wrong API key"]);
  });
});

describe("the rules of one API or provider", () => {
  const chat = shapes["openai-chat"];
  const step = [user(), chat.call("abcdefghi"), chat.result("abcdefghi")];
  const tools = [{ type: "function", function: { name: "read" } }];
  const marked = { type: "text", text: "Hello", cache_control: { type: "ephemeral" } };
  const messages = shapes["anthropic-messages"];

  it.for<[string, Json[], object, string]>([
    ["five cache breakpoints", [user(Array(5).fill(marked))], {}, "5 cache breakpoints"],
    ["a blank text block", [user([{ type: "text", text: " " }])], {}, "blank text block"],
    ["punctuation in an id", [user(), messages.call("a|b"), messages.result("a|b")], {}, "invalid tool call id"],
    ["a temperature", [user()], { temperature: 0 }, "unknown field temperature"],
    ["a budget above the limit", [user()], { thinking: { type: "enabled", budget_tokens: 2000 } }, "budget_tokens"],
  ])("Messages rejects %s", async ([, history, extra, reason]) => {
    expect(await verdict("anthropic-messages", history, extra)).toContain(reason);
  });

  it("Responses rejects an item that has lost its reasoning, and reasoning that has lost its item", async () => {
    const provider = await createProvider([{ thinking: "Hmm", text: "Hi" }]);
    const stream = await (await post(provider, "openai-responses", [user()])).text();
    const { output } = JSON.parse(stream.slice(stream.lastIndexOf("data:") + "data:".length)).response;

    for (const item of output) await post(provider, "openai-responses", [user(), item, user()]);

    expect(provider.takeViolations().join()).toMatch(/required following item.*required reasoning item/);
  });

  it.for<[Dialect, string, Json[], object]>([
    ["mistral", "stream_options", [user()], { stream_options: {} }],
    ["mistral", "invalid tool call id", [user(), chat.call("call_1"), chat.result("call_1")], {}],
    ["mistral", "user after role tool", [...step, user()], {}],
    ["google", "store", [user()], { store: false }],
    ["google", "thought_signature", step, {}],
    ["groq", "reasoning_content", [user(), { ...assistant("Hi"), reasoning_content: "" }, user()], {}],
    ["deepseek", "reasoning_content", step, { tools }],
    ["openai", "max_tokens", [user()], { max_tokens: 9 }],
  ])("%s alone objects with %s", async ([dialect, reason, history, extra]) => {
    expect(await verdict("openai-chat", history, extra, dialect)).toMatch(new RegExp(`^4.*${reason}`));
    expect(await verdict("openai-chat", history, extra)).toBe("200");
  });
});

it("lists its models, or has no list", async () => {
  const list = ({ url }: Provider) => fetch(`${url}/v1/models`, { headers: { "x-api-key": fakeKey } });

  const listed = await list(await createProvider([], { models: ["a", { id: "b", context_length: 9 }] }));

  expect(await listed.json()).toMatchObject({ data: [{ id: "a" }, { id: "b", context_length: 9 }] });
  expect((await list(await createProvider([], { models: null }))).status).toBe(404);
});

it("reports a script that throws, and can count requests without keeping them", async () => {
  const provider = await createProvider(() => Promise.reject(new Error("Oops")), { retain: false });

  await post(provider, "openai-chat", [user()]);

  expect(provider).toMatchObject({ requests: [], requestCount: 1 });
  expect(provider.takeViolations()).toEqual(["the script threw: Error: Oops"]);
});
