import { expect, test } from "vitest";
import { inProject } from "./project";

test.each([
  ["/files", "/files?project=git.example%2Fshop"],
  ["/tool-calls?user=a+b#top", "/tool-calls?user=a+b&project=git.example%2Fshop#top"],
  ["/files?project=other", "/files?project=other"],
])("%s carries the chosen project unless it names one", (to, expected) => {
  expect(inProject(to, "git.example/shop")).toBe(expected);
  expect(inProject(to, undefined)).toBe(to);
});
