import { expect, test } from "vitest";
import { boundsOf, momentsOf, pickedBounds } from "./time";

const day = (day: string, time = "") => ({ day, time });

test("a picked day is the viewer's own, also when daylight saving makes it 23 hours long", () => {
  expect(pickedBounds(day("2026-03-08"), day("2026-03-08"))).toEqual({
    since: "2026-03-08T05:00:00.000Z",
    until: "2026-03-09T04:00:00.000Z",
  });
});

test("a range may end at a time of day, and have no start", () => {
  expect(pickedBounds(day(""), day("2026-01-10", "09:30"))).toEqual({ until: "2026-01-10T14:30:00.000Z" });
});

test("today starts at the viewer's midnight", () => {
  expect(boundsOf({ range: "today" }, new Date("2026-01-10T02:00:00Z"))).toEqual({ since: "2026-01-09T05:00:00.000Z" });
});

test.each([
  [day("2026-03-08"), day("2026-03-09")],
  [day("2025-12-31", "09:30"), day("2026-01-10", "17:00:05")],
  [day(""), day("2026-01-10")],
])("a picked range reopens as it was picked", (first, end) => {
  expect(momentsOf(pickedBounds(first, end))).toEqual([first, end]);
});
