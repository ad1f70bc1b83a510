import { isObject, type Json, walk } from "../json.ts";
import { quirks } from "./dialects.ts";
import type { Message, Request } from "./request.ts";
import { wires } from "./wire/index.ts";
import type { Context } from "./wire/wire.ts";

const toolName = /^[\w-]{1,64}$/;

function* pairingProblems(messages: readonly Message[], callId: RegExp): Iterable<string> {
  const seen = new Set<string>();
  const unanswered = new Set<string | undefined>();
  function* settle() {
    for (const id of unanswered) yield `tool call ${id} has no result right after it`;
    unanswered.clear();
  }
  for (const entry of messages) {
    if (entry.role === "tool") {
      if (!unanswered.delete(entry.callId)) yield `tool result ${entry.callId} answers no open call`;
      continue;
    }
    yield* settle();
    for (const { id, name, args } of entry.calls) {
      if (typeof id !== "string" || !callId.test(id)) yield `invalid tool call id ${JSON.stringify(id)}`;
      if (seen.has(id)) yield `duplicate tool call id ${id}`;
      if (!name) yield `tool call ${id} has no name`;
      if (!isObject(args)) yield `the arguments of tool call ${id} are not a valid JSON object`;
      seen.add(id);
      unanswered.add(id);
    }
  }
  yield* settle();
}

function* valueProblems(body: Json): Iterable<string> {
  let breakpoints = 0;
  for (const [key, value] of walk(body)) {
    if (key === "cache_control" && value) breakpoints++;
    if (typeof value === "string" && /\p{Surrogate}/u.test(value)) yield `lone surrogate in ${key}`;
  }
  if (breakpoints > 4) yield `${breakpoints} cache breakpoints, but 4 at most are allowed`;
}

function* allProblems(request: Request, context: Context): Iterable<string> {
  const { body, messages, tools } = request;
  const wire = wires[request.api];
  const { accepts = [], refuses = [], callId = wire.callId } = quirks[context.dialect];
  for (const field of Object.keys(body)) {
    if (!wire.fields.includes(field) && !accepts.includes(field)) yield `unknown field ${field}`;
    else if (request.api !== "anthropic-messages" && refuses.includes(field)) {
      yield `${context.dialect} does not support ${field}`;
    }
  }
  if (typeof body.model !== "string") yield "model is required";
  if (body.stream !== true) yield "the scripted provider only streams";
  if (messages.length === 0) yield "there are no messages";
  for (const [index, name] of tools.entries()) {
    if (!toolName.test(name ?? "")) yield `invalid tool name ${name}`;
    if (tools.indexOf(name) < index) yield `duplicate tool name ${name}`;
  }
  for (const { role, text, calls } of messages) {
    if (role === "assistant" && text.trim() === "" && calls.length === 0) yield "empty assistant message";
  }
  yield* pairingProblems(messages, callId);
  yield* valueProblems(body);
  yield* wire.problems(body, context);
}

/** Why a real provider would reject this request. */
export function problemsOf(request: Request, context: Context): string[] {
  try {
    return [...allProblems(request, context)];
  } catch (error) {
    return [`malformed request: ${error}`];
  }
}
