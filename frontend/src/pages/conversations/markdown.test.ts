import { expect, test } from "vitest";
import { spansOf } from "./markdown";

const REPLY =
  "## Done\n**Two** files, `a.py` and __init__.py:\n```sh\n# a `comment`\n```\n| a |\n|---|\n2 ** 3 ** 4\n```\ncut";

test("code, tables, headings and emphasis are told apart, and no character is lost", () => {
  const spans = spansOf(REPLY);

  expect(spans.filter(({ style }) => style).map(({ style, text }) => [style, text])).toEqual([
    ["heading", "## Done"],
    ["strong", "**Two**"],
    ["code", "`a.py`"],
    ["block", "```sh\n# a `comment`\n```"],
    ["block", "| a |\n|---|\n"],
    ["block", "```\ncut"],
  ]);
  expect(spans.map(({ text }) => text).join("")).toBe(REPLY);
});
