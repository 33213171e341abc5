import { expect, test } from "vitest";
import { changedSpans, cut, type Token } from "./emphasis";

const line = (kind: string, text: string) => ({ kind, tokens: [[null, text]] as Token[] });

test("only the words that differ in a replaced line are marked", () => {
  const lines = [line("SAME", "def f():"), line("REMOVED", "  return round(x)"), line("ADDED", "  return round(x, 2)")];
  const spans = changedSpans(lines);

  const marked = lines.map(({ tokens }, index) => cut(tokens, spans.get(index)).filter((piece) => piece.isChanged));

  expect(marked.map((pieces) => pieces.map(({ text }) => text))).toEqual([[], [], [", 2"]]);
});

test("lines that share little are not marked", () => {
  expect(changedSpans([line("REMOVED", "import os"), line("ADDED", "x = 1")]).size).toBe(0);
});

test("cutting keeps every character and its class", () => {
  const tokens: Token[] = [
    ["keyword", "return"],
    [null, " x"],
  ];

  expect(cut(tokens, [3, 7]).map(({ name, text }) => [name, text])).toEqual([
    ["keyword", "ret"],
    ["keyword", "urn"],
    [null, " "],
    [null, "x"],
  ]);
});
