import { expect, test } from "vitest";
import { periodsOf } from "./periods";

const local = (text: string) => new Date(text).toISOString();
const NOW = new Date("2027-01-05T12:00");

test("empty days are bars too, and the first is cut to the range", () => {
  const { step, periods } = periodsOf([{ key: "2027-01-03" }], { since: local("2027-01-02T09:30") }, NOW);

  expect(step).toBe("day");
  expect(periods.map(({ days }) => days.length)).toEqual([0, 1, 0, 0]);
  expect(periods[0]?.bounds).toEqual({ since: local("2027-01-02T09:30"), until: local("2027-01-03T00:00") });
});

test.each([
  ["2026-08-01", "week"],
  ["2023-08-01", "month"],
])("a range from %s is drawn by the %s, and loses no day", (first, expected) => {
  const { step, periods } = periodsOf([{ key: first }, { key: "2027-01-04" }, { key: "2027-01-05" }], {}, NOW);

  expect(step).toBe(expected);
  expect(periods.flatMap(({ days }) => days)).toHaveLength(3);
});
