import * as Either from "effect/Either";

export interface Edit {
  readonly oldText: string;
  readonly newText: string;
}

type Problem =
  | { readonly kind: "empty" | "undecodable" }
  | { readonly kind: "missing"; readonly oldText: string }
  | { readonly kind: "ambiguous"; readonly lines: ReadonlyArray<number> }
  | { readonly kind: "overlap"; readonly other: number };

export type EditFailure = Problem & { readonly index: number };

export const undecodableAdvice: string =
  "the file has bytes that are not UTF-8, shown as \ufffd, and writing \ufffd would destroy them. " +
  "Use edit on the text around them";

interface Span {
  readonly start: number;
  readonly end: number;
}

/** A text with some runs left out, which knows where its offsets lie in the source. */
interface View {
  readonly text: string;
  /** An offset at a run that was left out maps to the run's start, or with `pastRun` to its end. */
  readonly sourceOffset: (offset: number, pastRun?: boolean) => number;
}

const viewWithout = (source: string, runs: RegExp): View => {
  const offsets: Array<number> = [];
  const totals: Array<number> = [0];
  const text = source.replace(runs, (run, at: number) => {
    const removed = totals.at(-1) ?? 0;
    offsets.push(at - removed);
    totals.push(removed + run.length);
    return "";
  });
  return {
    text,
    sourceOffset: (offset, pastRun = false) =>
      offset + (totals[offsets.findLastIndex((at) => at < offset || (pastRun && at === offset)) + 1] ?? 0),
  };
};

/** The text as the model sees it: LF endings, and U+FFFD for each byte that is not UTF-8. */
const shownView = (text: string): View => viewWithout(text.toWellFormed(), /\r(?=\n)/g);

/** Also without what models fail to copy: typographic quotes, dashes and spaces, and blanks at the end of a line. */
const looseView = (text: string): View =>
  viewWithout(
    text
      .replace(/[\u2018-\u201b]/g, "'")
      .replace(/[\u201c-\u201f]/g, '"')
      .replace(/[\u2010-\u2015\u2212]/g, "-")
      .replace(/[\u00a0\u2002-\u200a\u202f\u205f\u3000]/g, " "),
    /(?<![ \t])[ \t]+(?=\n)/g,
  );

const firstOccurrences = (text: string, wanted: string): ReadonlyArray<number> => {
  const found: Array<number> = [];
  for (let at = text.indexOf(wanted); at !== -1 && found.length < 5; at = text.indexOf(wanted, at + 1)) found.push(at);
  return found;
};

const onlySpan = (text: string, wanted: string): Either.Either<Span, Problem> => {
  const found = firstOccurrences(text, wanted);
  const [start] = found;
  if (start === undefined) return Either.left({ kind: "missing", oldText: wanted });
  if (found.length === 1) return Either.right({ start, end: start + wanted.length });
  return Either.left({ kind: "ambiguous", lines: found.map((at) => text.slice(0, at).split("\n").length) });
};

const locate = (text: string, loose: () => View, oldText: string): Either.Either<Span, Problem> => {
  if (oldText === "") return text === "" ? Either.right({ start: 0, end: 0 }) : Either.left({ kind: "empty" });
  const exact = onlySpan(text, oldText);
  if (Either.isRight(exact) || exact.left.kind !== "missing") return exact;
  const view = loose();
  return Either.mapBoth(onlySpan(view.text, looseView(oldText).text), {
    onLeft: (problem) => (problem.kind === "missing" ? exact.left : problem),
    onRight: ({ start, end }) => ({ start: view.sourceOffset(start, true), end: view.sourceOffset(end) }),
  });
};

/** Drops what the match and its replacement share at both ends, so that those bytes are never written anew. */
const narrow = (text: string, match: Span, newText: string): Span & { readonly inserted: string } => {
  let { start, end } = match;
  let from = 0;
  let to = newText.length;
  for (; start < end && from < to && text[start] === newText[from]; start++) from++;
  for (; start < end && from < to && text[end - 1] === newText[to - 1]; end--) to--;
  return { start, end, inserted: newText.slice(from, to) };
};

/** The ending of the line that holds `offset`, or of the line before it when that has none. */
const endingAt = (source: string, offset: number): string => {
  const next = source.indexOf("\n", offset);
  return source[(next === -1 ? source.lastIndexOf("\n") : next) - 1] === "\r" ? "\r\n" : "\n";
};

/** Makes every edit or none. Each is matched against `source`, and all else in it stays exactly as it is. */
export const applyEdits = (source: string, edits: ReadonlyArray<Edit>): Either.Either<string, EditFailure> =>
  Either.gen(function* () {
    const shown = shownView(source);
    let loose: View | undefined;
    const matches = yield* Either.all(
      edits.map(({ oldText, newText }, index) =>
        Either.mapBoth(
          locate(shown.text, () => (loose ??= looseView(shown.text)), shownView(oldText).text),
          {
            onLeft: (problem): EditFailure => ({ ...problem, index }),
            onRight: (span) => ({ ...span, index, newText: shownView(newText).text }),
          },
        ),
      ),
    );
    matches.sort((a, b) => a.start - b.start);

    let result = "";
    let copied = 0;
    for (const [position, match] of matches.entries()) {
      const { index } = match;
      const previous = matches[position - 1];
      if (previous && (match.start < previous.end || match.start === previous.start)) {
        return yield* Either.left<EditFailure>({ kind: "overlap", index, other: previous.index });
      }
      const { start, end, inserted } = narrow(shown.text, match, match.newText);
      if (inserted.includes("\ufffd") && !source.isWellFormed()) {
        return yield* Either.left<EditFailure>({ kind: "undecodable", index });
      }
      const from = shown.sourceOffset(start);
      const to = shown.sourceOffset(end);
      const endings = (source.slice(from, to).match(/\r?\n/g) ?? []).values();
      const local = endingAt(source, shown.sourceOffset(Math.max(match.start, Math.min(end, match.end - 1))));
      result += source.slice(copied, from) + inserted.replace(/\n/g, () => endings.next().value ?? local);
      copied = to;
    }
    return result + source.slice(copied);
  });
