import { expect, test } from "vitest";
import { MARKER, redactedLines } from "./redactions";

test("each line with a redaction is shown once, and a bare value with its name", () => {
  const text = `HOST=db\n  TOKEN=${MARKER}\nPORT=5432`;

  expect(redactedLines([{ password: MARKER, size: 3 }, null, { content: [{ text }], copy: text }])).toEqual([
    `password: ${MARKER}`,
    `TOKEN=${MARKER}`,
  ]);
});

test("a long line is cut around its redaction", () => {
  expect(redactedLines(`${"a".repeat(500)}${MARKER}${"b".repeat(500)}`)).toEqual([
    `${"a".repeat(100)}${MARKER}${"b".repeat(100)}`,
  ]);
});
