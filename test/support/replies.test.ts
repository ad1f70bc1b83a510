import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { describe, expect, it } from "vitest";
import {
  type Api,
  apis,
  assertEachExtendsPrevious,
  call,
  createProvider,
  cut,
  fakeKey,
  httpError,
  type Json,
  keepAlives,
  latch,
  type Provider,
  raw,
  streamError,
} from "./index.ts";
import { wires } from "./provider/wire/index.ts";

/** Drives the official SDKs, whose stream helpers reject events that are out of shape or order. */
const clients: Record<Api, (baseURL: string, history: Json[]) => Promise<{ said: Json[]; answer: Json; usage: Json }>> =
  {
    async "openai-chat"(baseURL, messages) {
      const client = new OpenAI({ baseURL, apiKey: fakeKey, maxRetries: 0 });
      const { choices, usage } = await client.chat.completions.stream({ model: "m", messages }).finalChatCompletion();
      const said: Json = choices[0]?.message;
      const answer = { role: "tool", tool_call_id: said.tool_calls?.[0].id, content: "file" };
      return { said: [said], answer, usage: [usage?.prompt_tokens, usage?.completion_tokens] };
    },
    async "openai-responses"(baseURL, input) {
      const client = new OpenAI({ baseURL, apiKey: fakeKey, maxRetries: 0 });
      const { output, usage }: Json = await client.responses.stream({ model: "m", input }).finalResponse();
      const answer = { type: "function_call_output", call_id: output.at(-1).call_id, output: "file" };
      return { said: output, answer, usage: [usage.input_tokens, usage.output_tokens] };
    },
    async "anthropic-messages"(baseURL, messages) {
      const client = new Anthropic({ baseURL, apiKey: fakeKey, authToken: null, maxRetries: 0 });
      const { content, usage }: Json = await client.messages
        .stream({ model: "m", max_tokens: 9, messages })
        .finalMessage();
      const answer = {
        role: "user",
        content: [{ type: "tool_result", tool_use_id: content.at(-1).id, content: "file" }],
      };
      const input = usage.input_tokens + usage.cache_read_input_tokens;
      return { said: [{ role: "assistant", content }], answer, usage: [input, usage.output_tokens] };
    },
  };

const hello = [{ role: "user", content: "Hello" }];

describe.for(apis)("over %s", (api) => {
  const ask = (provider: Provider, history: Json[] = hello) => clients[api](provider.baseUrl(api), history);
  const post = (provider: Provider) =>
    fetch(provider.url + wires[api].path, {
      method: "POST",
      headers: { authorization: `Bearer ${fakeKey}` },
      body: JSON.stringify({
        model: "m",
        stream: true,
        ...(api === "openai-responses" ? { input: hello } : { messages: hello, max_tokens: 9 }),
      }),
    });

  it("streams a reply that the official SDK reads, and takes it back as history", async () => {
    const usage = { input: 10, cacheRead: 5, output: 7 };
    const reply = { thinking: "Hmm", text: ["I will ", "look."], calls: [call("read", { path: "a" })], usage };
    const provider = await createProvider([reply, "Done."]);

    const first = await ask(provider);
    await ask(provider, [...hello, ...first.said, first.answer]);

    expect(first.usage).toEqual([15, 7]);
    expect(provider.request(1).messages).toMatchObject([
      { role: "user", text: "Hello" },
      { role: "assistant", thinking: "Hmm", text: "I will look.", calls: [{ name: "read", args: { path: "a" } }] },
      { role: "tool", text: "file" },
    ]);
    expect(provider.request(1)).toMatchObject({ lastToolResults: ["file"], lastUserText: "Hello" });
    assertEachExtendsPrevious(provider.requests);
    expect(() => assertEachExtendsPrevious(provider.requests.toReversed())).toThrow();
  });

  it("answers with errors, and counts a request past the end of the script as a violation", async () => {
    const provider = await createProvider([httpError(429, { message: "Slow down" })]);

    await expect(ask(provider)).rejects.toThrow(/429.*Slow down/);
    await expect(ask(provider)).rejects.toThrow("400");

    expect(provider.takeViolations()).toEqual(["request 1: the script ended after 1 replies"]);
  });

  it("reports overflow in the API's words without using up a reply", async () => {
    const provider = await createProvider(["Fits."], { contextWindow: 100 });

    await expect(ask(provider, [{ role: "user", content: "x".repeat(400) }])).rejects.toThrow(
      /maximum context length|exceeds the context window|prompt is too long/,
    );
    expect(JSON.stringify(await ask(provider))).toContain("Fits.");
  });

  it("breaks streams as scripted", async () => {
    const provider = await createProvider([
      { ...cut(["first", "second"]), afterDeltas: 1 },
      streamError("api_error", "Broken"),
      raw("odd", " bytes"),
      { text: "first", fault: "reset" },
    ]);
    const next = async () => (await post(provider)).text();

    expect(await next()).toMatch(/"first".*\n\n$/);
    expect(await next()).toMatch(/"Broken".*\n\n$/);
    expect(await next()).toBe("odd bytes");
    await expect(next()).rejects.toThrow("terminated");
  });

  it("pauses in mid-stream, sends keep-alives and notices the client leaving", async () => {
    const { opened, open } = latch();
    const provider = await createProvider([{ ...keepAlives("first"), pause: opened }]);

    let seen = "";
    for await (const chunk of (await post(provider)).body ?? []) {
      seen += Buffer.from(chunk);
      if (seen.includes("first")) open();
      if (seen.endsWith(wires[api].keepAlive)) break;
    }

    await expect(provider.request(0).closed).resolves.toBeUndefined();
  });
});
