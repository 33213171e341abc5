import { diffWordsWithSpace } from "diff";

export type Token = [name: string | null, text: string];
export type Span = [start: number, end: number];

type Line = { kind: string; tokens: Token[] };

const textOf = (line: Line) => line.tokens.map(([, text]) => text).join("");

/** The stretch of each of two lines between the words that both start and end with. None where they share little. */
function between(before: string, after: string): [Span, Span] | undefined {
  const parts = diffWordsWithSpace(before, after, { maxEditLength: 40 }) ?? [];
  const [start = 0, end = 0] = [parts[0], parts.at(-1)].map((part) =>
    part && !part.added && !part.removed ? part.value.length : 0,
  );
  if (parts.length < 2 || (start + end) * 3 < Math.max(before.length, after.length)) return;
  return [
    [start, before.length - end],
    [start, after.length - end],
  ];
}

/** What differs within each line, by its index, where some lines were replaced by just as many. */
export function changedSpans(lines: Line[]): Map<number, Span> {
  const spans = new Map<number, Span>();
  const signs = lines.map(({ kind }) => kind[0]).join("");
  for (const { index, 1: removed = "", 2: added = "" } of signs.matchAll(/(R+)(A*)/g)) {
    if (removed.length !== added.length) continue;
    for (let at = index; at < index + removed.length; at++) {
      const pair = between(textOf(lines[at] as Line), textOf(lines[at + added.length] as Line));
      if (pair) spans.set(at, pair[0]).set(at + added.length, pair[1]);
    }
  }
  return spans;
}

/** The tokens, cut where the span starts and ends. */
export function cut(tokens: Token[], [start, end]: Span = [0, 0]) {
  let done = 0;
  return tokens.flatMap(([name, whole]) => {
    const [from, to] = [start - done, end - done].map((edge) => Math.max(0, edge));
    done += whole.length;
    return [whole.slice(0, from), whole.slice(from, to), whole.slice(to)]
      .map((text, part) => ({ name, text, isChanged: part === 1 }))
      .filter(({ text }) => text);
  });
}
