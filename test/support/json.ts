/** Parsed JSON that a test looks into freely: a wrong guess about its shape fails the assertion. */
export type Json = ReturnType<typeof JSON.parse>;

export function parseOrUndefined(text: string): Json {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export const isObject = (value: unknown): boolean =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Every value nested in `value`, with its key. */
export function* walk(value: unknown, key = ""): Generator<[key: string, value: unknown]> {
  yield [key, value];
  if (typeof value !== "object" || value === null) return;
  for (const [childKey, child] of Object.entries(value)) yield* walk(child, childKey);
}
