import { type Json, parseOrUndefined } from "../../json.ts";
import { quirks } from "../dialects.ts";
import { type Conversation, type Message, message, partsOfType, textOf } from "../request.ts";
import { listOf, type ReplyParts, sse } from "../script.ts";
import { type Context, Frames, openAiErrorBody, type RenderContext, type Wire, words } from "./wire.ts";

const api = "openai-chat";
const isSystem = (entry: Json) => entry.role === "system" || entry.role === "developer";

function readMessage(entry: Json): Message {
  return message(entry.role, {
    text: textOf(entry.content),
    thinking: entry.reasoning_content ?? entry.reasoning ?? "",
    images: partsOfType(entry.content, "image_url").map((part) => part.image_url.url),
    calls: (entry.tool_calls ?? []).map(({ id, function: called }: Json) => ({
      id,
      name: called.name,
      args: parseOrUndefined(called.arguments),
    })),
    ...(entry.role === "tool" && { callId: entry.tool_call_id }),
  });
}

function read(body: Json): Conversation {
  const entries: Json[] = body.messages;
  return {
    system: entries.flatMap((entry) => (isSystem(entry) ? [textOf(entry.content)] : [])).join("\n"),
    tools: (body.tools ?? []).map((tool: Json) => tool.function.name),
    messages: entries.filter((entry) => !isSystem(entry)).map(readMessage),
  };
}

function* assistantProblems(entry: Json, hasTools: boolean, { dialect, issuer }: Context): Iterable<string> {
  if (entry.tool_calls?.length === 0) yield "tool_calls is an empty array";
  if (dialect === "deepseek" && hasTools && typeof entry.reasoning_content !== "string") {
    yield "reasoning_content must be passed back";
  }
  for (const { signature, text } of entry.reasoning_details ?? []) {
    if (signature && !issuer.hasSigned(api, text, signature)) yield "invalid signature in reasoning_details";
  }
  const first = entry.tool_calls?.[0];
  const signature = first?.extra_content?.google?.thought_signature;
  if (dialect !== "google") {
    if (signature) yield "unknown field extra_content";
  } else if (first && signature !== "skip_thought_signature_validator" && !issuer.hasSigned(api, "", signature)) {
    yield "missing or invalid thought_signature";
  }
}

function* problems(body: Json, context: Context): Iterable<string> {
  const { dialect } = context;
  if (body.tools?.length === 0) yield "tools is an empty array";
  for (const [index, entry] of (body.messages as Json[]).entries()) {
    const found: string[] = [];
    if (!isSystem(entry) && !["user", "assistant", "tool"].includes(entry.role)) found.push("unknown role");
    if (entry.role === "developer" && dialect !== "openai") found.push("the developer role is not supported");
    for (const field of quirks[dialect].refusesInMessages ?? []) {
      if (field in entry) found.push(`${field} is not supported`);
    }
    if (entry.role !== "user" && partsOfType(entry.content, "image_url").length > 0) {
      found.push("images are only allowed in user messages");
    }
    if (dialect === "mistral" && entry.role === "user" && body.messages[index - 1]?.role === "tool") {
      found.push("unexpected role user after role tool");
    }
    if (entry.role === "assistant") found.push(...assistantProblems(entry, body.tools !== undefined, context));
    yield* found.map((problem) => `messages.${index}: ${problem}`);
  }
}

function finishReason({ stop, calls }: ReplyParts, { dialect }: Context): string {
  if (typeof stop === "object") return stop.wire;
  if (stop) return stop === "refusal" ? "content_filter" : "length";
  return calls?.length && dialect !== "google" ? "tool_calls" : "stop";
}

function thinkingDelta(text: string, { dialect }: Context): object {
  if (dialect === "mistral") return { content: [{ type: "thinking", thinking: [{ type: "text", text }] }] };
  return {
    [quirks[dialect].reasoningField ?? "reasoning_content"]: text,
    ...(dialect === "openrouter" && { reasoning_details: [{ type: "reasoning.text", index: 0, text }] }),
  };
}

function render(reply: ReplyParts, context: RenderContext): Frames {
  const { dialect, issuer, model, usage } = context;
  const head = { id: issuer.id("chatcmpl-"), object: "chat.completion.chunk", created: 1, model };
  const chunk = (delta: object, finish_reason: string | null = null) =>
    sse({ ...head, choices: [{ index: 0, delta, finish_reason }] });
  const frames = new Frames(chunk({ role: "assistant", content: "" }));

  for (const text of listOf(reply.thinking)) frames.delta(chunk(thinkingDelta(text, context)));
  if (reply.thinking !== undefined && dialect === "openrouter") {
    const signature = issuer.sign(api, listOf(reply.thinking).join(""));
    frames.add(chunk({ reasoning_details: [{ type: "reasoning.text", index: 0, signature }] }));
  }
  for (const content of listOf(reply.text)) frames.delta(chunk({ content }));
  for (const [position, call] of (reply.calls ?? []).entries()) {
    const { id = issuer.id(dialect === "mistral" ? "" : "call_"), index = dialect === "google" ? 0 : position } = call;
    const piece = (fields: object) => chunk({ tool_calls: [{ index: index ?? undefined, ...fields }] });
    const signed = dialect === "google" && position === 0;
    frames.add(
      piece({
        id: id ?? undefined,
        type: "function",
        function: { name: call.name, arguments: "" },
        ...(signed && { extra_content: { google: { thought_signature: issuer.sign(api, "") } } }),
      }),
    );
    for (const text of listOf(call.arguments)) frames.delta(piece({ function: { arguments: text } }));
  }

  if (reply.omit !== "stop-reason") frames.add(chunk({}, finishReason(reply, context)));
  const prompt = usage.input + usage.cacheRead + usage.cacheWrite;
  const totals = {
    prompt_tokens: prompt,
    completion_tokens: usage.output,
    total_tokens: prompt + usage.output,
    prompt_tokens_details: { cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite },
  };
  frames.add(sse({ ...head, choices: [], usage: totals }));
  if (reply.omit !== "end-marker") frames.add(sse("[DONE]"));
  return frames;
}

export const chat: Wire = {
  path: "/v1/chat/completions",
  fields: words(`
    messages model audio frequency_penalty logit_bias logprobs max_completion_tokens max_tokens metadata modalities
    moderation n parallel_tool_calls prediction presence_penalty prompt_cache_key prompt_cache_options
    prompt_cache_retention reasoning_effort response_format safety_identifier seed service_tier stop store stream
    stream_options temperature tool_choice tools top_logprobs top_p user verbosity web_search_options`),
  callId: /^.{1,40}$/,
  keepAlive: ": keep-alive\n\n",
  read,
  problems,
  render,
  errorEvent: (type, message) => sse({ error: { message, type, code: type } }),
  errorBody: openAiErrorBody,
  overflow: (tokens, limit) => ({
    status: 400,
    code: "context_length_exceeded",
    message: `This model's maximum context length is ${limit} tokens. However, your messages resulted in ${tokens} tokens.`,
  }),
};
