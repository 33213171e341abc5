import { expect, test } from "vitest";
import { boundsOf, momentsOf, needsYear, pickedBounds, tickStyle } from "./time";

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

test.each([
  ["2026-04-18", "2027-01-04", true],
  ["2026-12-30", "2027-01-04", false],
  ["2026-01-10", "2026-12-30", false],
])("whether %s needs its year on %s", (time, now, needed) => {
  expect(needsYear(new Date(time), new Date(now))).toBe(needed);
});

test("an axis of many months names the year", () => {
  expect(tickStyle(400 * 86_400_000).format(new Date("2025-06-15"))).toContain("2025");
});
