import type { Json } from "../../json.ts";
import { type Conversation, type Message, message, partsOfType, textOf } from "../request.ts";
import { listOf, type ReplyParts, sse } from "../script.ts";
import { type Context, Frames, type RenderContext, type Wire, words } from "./wire.ts";

const api = "anthropic-messages";
const blocksOf = (content: Json): Json[] =>
  typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []);
const imagesOf = (content: Json) =>
  partsOfType(content, "image").map(({ source }) => `data:${source.media_type};base64,${source.data}`);

function readMessage({ role, content }: Json): Message[] {
  const results = partsOfType(content, "tool_result").map((block) =>
    message("tool", {
      callId: block.tool_use_id,
      text: textOf(block.content),
      images: imagesOf(block.content),
      isError: block.is_error === true,
    }),
  );
  if (results.length > 0 && results.length === content.length) return results;
  const rest = message(role, {
    text: textOf(content),
    thinking: partsOfType(content, "thinking").reduce((all, block) => all + block.thinking, ""),
    images: imagesOf(content),
    calls: partsOfType(content, "tool_use").map(({ id, name, input }) => ({ id, name, args: input })),
  });
  return [...results, rest];
}

const read = (body: Json): Conversation => ({
  system: textOf(body.system),
  tools: (body.tools ?? []).map((tool: Json) => tool.name),
  messages: body.messages.flatMap(readMessage),
});

function* blockProblems(blocks: Json[], context: Context): Iterable<string> {
  for (const [index, block] of blocks.entries()) {
    if (block.type === "text" && block.text.trim() === "") yield "blank text block";
    if (block.type === "thinking" && !context.issuer.hasSigned(api, block.thinking, block.signature)) {
      yield "invalid signature in thinking block";
    }
    if (block.type === "redacted_thinking") yield "invalid signature in redacted_thinking block";
    if (block.type === "thinking" && block.cache_control) yield "a thinking block cannot have cache_control";
    if (block.type === "image" && !/^image\/(jpeg|png|gif|webp)$/.test(block.source.media_type)) {
      yield `unsupported image type ${block.source.media_type}`;
    }
    if (block.type !== "tool_result") continue;
    if (index > 0 && blocks[index - 1].type !== "tool_result") yield "tool_result blocks must come first";
    if (block.is_error && imagesOf(block.content).length > 0) yield "an error result must be text only";
    if (block.is_error && textOf(block.content) === "") yield "an error result cannot be empty";
    if (Array.isArray(block.content)) yield* blockProblems(block.content, context);
  }
}

function* problems(body: Json, context: Context): Iterable<string> {
  if (!(body.max_tokens >= 1)) yield "max_tokens is required";
  const budget = body.thinking?.budget_tokens;
  if (body.thinking?.type === "enabled" && !(budget >= 1024 && budget < body.max_tokens)) {
    yield "thinking.budget_tokens must be at least 1024 and below max_tokens";
  }
  for (const { name, input_schema: schema } of body.tools ?? []) {
    if (schema?.type !== "object" || schema.anyOf || schema.oneOf || schema.allOf) {
      yield `the input_schema of ${name} must be a plain object schema`;
    }
  }
  if (Array.isArray(body.system)) yield* blockProblems(body.system, context);
  for (const [index, { role, content }] of (body.messages as Json[]).entries()) {
    if (role !== "user" && role !== "assistant") yield `messages.${index}: unknown role`;
    if (content.length === 0) yield `messages.${index}: empty content`;
    for (const problem of blockProblems(blocksOf(content), context)) yield `messages.${index}: ${problem}`;
  }
}

function stopReason({ stop, calls }: ReplyParts): string {
  if (typeof stop === "object") return stop.wire;
  if (stop) return stop === "length" ? "max_tokens" : "refusal";
  return calls?.length ? "tool_use" : "end_turn";
}

const event = (type: string, fields: object = {}) => sse({ type, ...fields }, type);

function render(reply: ReplyParts, { issuer, model, usage }: RenderContext): Frames {
  const opening = {
    id: issuer.id("msg_"),
    type: "message",
    role: "assistant",
    model,
    content: [],
    stop_reason: null,
    stop_sequence: null,
    usage: {
      input_tokens: usage.input,
      cache_read_input_tokens: usage.cacheRead,
      cache_creation_input_tokens: usage.cacheWrite,
      output_tokens: 1,
    },
  };
  const frames = new Frames(event("message_start", { message: opening }));
  let index = 0;
  const block = (content_block: object, type: string, field: string, deltas: readonly string[], last?: object) => {
    frames.add(event("content_block_start", { index, content_block }));
    for (const text of deltas) frames.delta(event("content_block_delta", { index, delta: { type, [field]: text } }));
    if (last) frames.add(event("content_block_delta", { index, delta: last }));
    frames.add(event("content_block_stop", { index: index++ }));
  };

  if (reply.thinking !== undefined) {
    const deltas = listOf(reply.thinking);
    const signed = { type: "signature_delta", signature: issuer.sign(api, deltas.join("")) };
    block({ type: "thinking", thinking: "", signature: "" }, "thinking_delta", "thinking", deltas, signed);
  }
  if (reply.text !== undefined) block({ type: "text", text: "" }, "text_delta", "text", listOf(reply.text));
  for (const { id = issuer.id("toolu_"), name, arguments: deltas } of reply.calls ?? []) {
    const start = { type: "tool_use", id: id ?? undefined, name, input: {} };
    block(start, "input_json_delta", "partial_json", listOf(deltas));
  }

  if (reply.omit !== "stop-reason") {
    const delta = { stop_reason: stopReason(reply), stop_sequence: null };
    frames.add(event("message_delta", { delta, usage: { output_tokens: usage.output } }));
  }
  if (reply.omit !== "end-marker") frames.add(event("message_stop"));
  return frames;
}

const errorTypes: Record<number, string> = {
  401: "authentication_error",
  403: "permission_error",
  404: "not_found_error",
  413: "request_too_large",
  429: "rate_limit_error",
  529: "overloaded_error",
};

export const messages: Wire = {
  path: "/v1/messages",
  fields: words(`
    max_tokens messages model cache_control container context_management diagnostics inference_geo metadata
    output_config service_tier speed stop_sequences stream system thinking tool_choice tools`),
  callId: /^[\w-]{1,64}$/,
  keepAlive: event("ping"),
  read,
  problems,
  render,
  errorEvent: (type, message) => event("error", { error: { type, message } }),
  errorBody: ({ status, message, type }) => ({
    type: "error",
    error: { type: type ?? errorTypes[status] ?? (status >= 500 ? "api_error" : "invalid_request_error"), message },
  }),
  overflow: (tokens, limit) => ({ status: 400, message: `prompt is too long: ${tokens} tokens > ${limit} maximum` }),
};
