/** The top-level values of a front matter, trimmed. A list or a mapping is `null`: zi reads only text. */
export type Fields = ReadonlyMap<string, string | null>;

export interface Sections {
  /** Whole lines, the first of which is the file's second. */
  readonly frontMatter: string;
  readonly body: string;
}

const opening = /^\s*---[ \t]*\n/;

/** Nothing when the front matter is opened and never closed. */
export const splitFrontMatter = (text: string): Sections | undefined => {
  const start = opening.exec(text)?.[0];
  if (start === undefined) return { frontMatter: "", body: text.trim() };
  const rest = text.slice(start.length);
  const closing = /(?<=^|\n)---[ \t]*(?:\n|$)/.exec(rest);
  if (!closing) return undefined;
  // Blank lines before the opening move inside it, which keeps line numbers true.
  const padding = start.replace(/[^\n]/g, "").slice(1);
  return {
    frontMatter: quoteLooseValues(padding + rest.slice(0, closing.index)),
    body: rest.slice(closing.index + closing[0].length).trim(),
  };
};

// People write `description: Use when: ...` and `argument-hint: [file] [line]`, and other agents take both as text.
const looseValue = /^(description: +(?=[^\s"'[{>|#][^#\n]*?:\s)|argument-hint: +(?=\[))(.*)$(?!\n[ \t])/gm;

const quoteLooseValues = (frontMatter: string): string =>
  frontMatter.replace(looseValue, (_, key: string, value: string) => {
    const [text = ""] = value.split(" #", 1);
    return `${key}'${text.replaceAll("'", "''")}'`;
  });

const entry = /(?:#.*)?\n|([A-Za-z][\w-]{0,99}):(?: +(\S.*))?\n((?: +\S.*\n)*)/y;
const plain = /^(?![-?:,[\]{}#&*!|>'"%@`])(?!.*(?::$|: | #))/;
const quoted = /^(?:"([^"\\]*)"|'((?:[^']|'')*)') *$/;
const nestedKey = /^[A-Za-z][\w-]{0,99}: +(?=\S)/;
const unusualSpace = /[^\S \n]/;

const scalar = (source: string): string | undefined => {
  if (plain.test(source)) return source;
  const match = quoted.exec(source);
  return match?.[1] ?? match?.[2]?.replaceAll("''", "'");
};

/** A value with indented lines under it: a block of text, or one level of mapping or list. */
const block = (header: string | undefined, indented: string): string | null | undefined => {
  const indent = indented.search(/\S/);
  const rows = indented.slice(0, -1).split("\n");
  if (rows.some((row) => row.search(/\S/) !== indent)) return undefined;
  const lines = rows.map((row) => row.slice(indent));
  if (header !== undefined) return /^[>|]-?$/.test(header) ? lines.join(header[0] === ">" ? " " : "\n") : undefined;
  const isList = indented[indent] === "-";
  const marker = isList ? /^- +(?=\S)/ : nestedKey;
  if (!isList && new Set(lines.map((line) => line.split(":", 1)[0])).size < lines.length) return undefined;
  return lines.every((line) => marker.test(line) && scalar(line.replace(marker, "")) !== undefined) ? null : undefined;
};

/**
 * Reads the few forms that nearly every front matter keeps to, exactly as YAML does, and gives nothing for the rest.
 * Loading and warming a YAML parser would take longer than all the rest of zi's start.
 */
export const parsePlainFields = (frontMatter: string): Fields | undefined => {
  if (unusualSpace.test(frontMatter)) return undefined;
  const fields = new Map<string, string | null>();
  for (entry.lastIndex = 0; entry.lastIndex < frontMatter.length; ) {
    const match = entry.exec(frontMatter);
    if (!match) return undefined;
    const key = match[1];
    if (key === undefined) continue;
    const value = match[3] ? block(match[2], match[3]) : scalar(match[2] ?? "");
    if (value === undefined || fields.has(key)) return undefined;
    fields.set(key, value === null ? null : value.trim());
  }
  return fields;
};

/** The file's line that sets a key, else its first. */
export const lineOfField = (frontMatter: string, key: string): number => {
  const index = frontMatter.split("\n").findIndex((line) => line.startsWith(`${key}:`));
  return index === -1 ? 1 : index + 2;
};
