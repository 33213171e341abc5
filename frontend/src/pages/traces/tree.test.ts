import { expect, test } from "vitest";
import { nested } from "./tree";

const span = (id: string, second: number, parentId: string | null = null, agentId: string | null = null) => ({
  id,
  parentId,
  agentId,
  start: new Date(second * 1000).toISOString(),
});

const outline = (...spans: ReturnType<typeof span>[]) => nested(spans).map((row) => " ".repeat(row.depth) + row.id);

test("a call that was seen at its end stands before what ran inside it", () => {
  expect(outline(span("inner", 2, "outer"), span("other", 3), span("outer", 1))).toEqual(["outer", " inner", "other"]);
});

test("sub-agents whose calls alternate each get a heading", () => {
  expect(outline(span("a1", 1, null, "a"), span("b1", 2, "elsewhere", "b"), span("a2", 3, null, "a"))).toEqual([
    "agent a",
    " a1",
    " a2",
    "agent b",
    " b1",
  ]);
});

test("spans that are each other's parents are still shown", () => {
  expect(outline(span("a", 1, "b"), span("b", 2, "a"))).toEqual(["a", " b"]);
});
