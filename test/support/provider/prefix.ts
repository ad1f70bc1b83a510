import assert from "node:assert/strict";
import type { Json } from "../json.ts";
import type { Request } from "./request.ts";

function withoutCacheMarkers(key: string, value: Json): Json {
  if (key === "cache_control") return undefined;
  // A string has to become a block to carry a marker, and providers cache both forms alike.
  if ((key === "content" || key === "system") && typeof value === "string") return [{ type: "text", text: value }];
  return value;
}

function cachedParts({ text }: Request): { head: Json; history: Json[] } {
  const { model, tools, system, instructions, messages, input } = JSON.parse(text, withoutCacheMarkers);
  // The Messages API joins neighbouring messages of one role, so its unit of caching is the block.
  const history = (messages ?? input).flatMap((entry: Json) =>
    Array.isArray(entry.content) && entry.content.length > 0
      ? entry.content.map((content: Json) => ({ ...entry, content }))
      : [entry],
  );
  return { head: { model, tools, system, instructions }, history };
}

/** Asserts what lets a provider's cache hit: each request starts with the whole of the one before it. */
export function assertEachExtendsPrevious(requests: readonly Request[]): void {
  assert.ok(requests.length >= 2, `comparing needs two requests, but there are ${requests.length}`);
  const parts = requests.map(cachedParts);
  for (const [index, { head, history }] of parts.entries()) {
    const previous = parts[index - 1];
    if (!previous) continue;
    const kept = { head, history: history.slice(0, previous.history.length) };
    assert.deepEqual(kept, previous);
    // Schemas reach the model as text, so the order of their keys counts too.
    assert.equal(JSON.stringify(head.tools), JSON.stringify(previous.head.tools));
  }
}
