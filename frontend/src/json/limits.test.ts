import { expect, test } from "vitest";
import { diffRows, MAX_DIFF_LINES } from "./diff";
import { CHILDREN_A_STEP, FIRST_CHARACTERS, FIRST_NODES, openAtFirst, STRING_PREVIEW } from "./outline";

test("a tree opens at first up to its last node", () => {
  const full = FIRST_NODES / CHILDREN_A_STEP - 1;
  const tree = (last: number) => [...Array(full).fill(Array(400_000).fill(0)), Array(last).fill(0)];
  const room = CHILDREN_A_STEP - full - 1;

  expect([room, room + 1].map((last) => openAtFirst(tree(last)).has(`/${full}`))).toEqual([true, false]);
});

test("a tree opens at first up to its last character, and only a string's start counts", () => {
  const long = Array(Math.floor(FIRST_CHARACTERS / STRING_PREVIEW)).fill("x".repeat(STRING_PREVIEW + 1));
  const room = FIRST_CHARACTERS % STRING_PREVIEW;

  expect([room, room + 1].map((last) => openAtFirst([[...long, "x".repeat(last)]]).has("/0"))).toEqual([true, false]);
});

test("values are compared up to the last line", () => {
  const value = (lines: number) => Array(lines - 2).fill({});

  expect(diffRows(value(MAX_DIFF_LINES), null)).toHaveLength(MAX_DIFF_LINES);
  expect(diffRows(value(MAX_DIFF_LINES + 1), null)).toBeNull();
});
