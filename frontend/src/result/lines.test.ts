import { expect, test } from "vitest";
import { asLines, withPage } from "./lines";

test("a log reads as lines, and a path keeps its backslashes", () => {
  expect(asLines(JSON.stringify("a\tb\r\nC:\\new\nend"))).toBe('"a\tb\nC:\\\\new\nend"');
});

test("each row has a line", () => {
  expect(asLines('[[1,"x"],[2,"y"],{"a":3}]')).toBe('[[1,"x"],\n[2,"y"],\n{"a":3}]');
});

test("each string of a long list has a line", () => {
  const lines = Array.from({ length: 40 }, (_, index) => `say "a","b" ${index}`);

  expect(asLines(JSON.stringify(lines)).split("\n")).toHaveLength(40);
});

test("a page may end anywhere in a log", () => {
  const json = JSON.stringify("one\ntwo\\n\nthree");

  for (let cut = 0; cut <= json.length; cut++) {
    expect(withPage(withPage([], json.slice(0, cut)), json.slice(cut)).join("")).toBe(asLines(json));
  }
});
