import { expect, test } from "vitest";
import { formatBytes, formatCost, formatDuration, head, unspelled, visible } from "./format";

test.each([
  [0.44, "0.4 ms"],
  [999.6, "1.0 s"],
  [59_990, "1m 0s"],
  [3_599_900, "1h 0m"],
])("a duration of %d ms never rounds into an impossible figure", (ms, text) => {
  expect(formatDuration(ms)).toBe(text);
});

test("sizes use binary units", () => {
  expect([1023, 1024, 6 * 1024 ** 2].map(formatBytes)).toEqual(["1023 B", "1.0 KiB", "6.0 MiB"]);
});

test("a small cost is not shown as nothing", () => {
  expect([0, 0.00042, 12.5].map(formatCost)).toEqual(["$0.00", "$0.00042", "$12.50"]);
});

test("hidden characters are spelled out, and all others are left alone", () => {
  expect(visible("a\u0000b \ud83d \u202e")).toBe("a\\u0000b \\ud83d \\u202e");
  expect(visible("東京🙂\n\t\\u0000")).toBe("東京🙂\n\t\\u0000");
});

test("a cut never splits a character", () => {
  expect(head("a🙂b", 2)).toBe("a🙂");
});

test.each(["a\u200bb", "a\u200db", "\u200f", "ok\u{e0041}", "rm\rls", "\ufeff", "a\u2028"])(
  "%j is spelled out, and read back",
  (text) => {
    expect(visible(text)).toMatch(/^[ -~]+$/);
    expect(unspelled(visible(text))).toBe(text);
  },
);

test.each(["👩‍💻", "❤️‍🔥", "می\u200cخواهم", "a\r\nb"])("%j stays as it is", (text) => expect(visible(text)).toBe(text));
