import { expect, test } from "vitest";
import { readAddress } from "./address";

const read = (query: string) => readAddress(new URLSearchParams(query), { filter: "ToolCallFilter" }, [], "7d");

test("each field of the API's filter is read as its type", () => {
  const { values, unapplied } = read("bypassed=false&failedOnly=false&withSecrets=true&state=intended&type=table");

  expect(values).toEqual({ bypassed: false, withSecrets: true, state: "INTENDED", type: "table" });
  expect(unapplied).toEqual([]);
});

test.each([
  "range=constructor",
  "since=yesterday",
  "until=5",
  "constructor=1",
  "state=DONE",
  "failedOnly=1",
  "live=true",
])("%s is named as not applied", (query) =>
  expect(read(query)).toEqual({ values: {}, own: {}, range: { range: "7d" }, unapplied: [query.split("=")] }),
);

test("the second of two values is named, and so is a preset beside an instant", () => {
  const { values, range, unapplied } = read("user=a&user=b&range=1h&since=2026-01-10T09:30:00+01:00");

  expect([values, range]).toEqual([{ user: "a" }, { since: "2026-01-10T08:30:00.000Z" }]);
  expect(unapplied.map((pair) => pair.join("="))).toEqual(["user=b", "range=1h"]);
});
