import {
  addDays,
  addMonths,
  addWeeks,
  differenceInCalendarDays,
  max,
  min,
  parseISO,
  startOfDay,
  startOfISOWeek,
  startOfMonth,
} from "date-fns";
import type { Bounds } from "@/lib/time";

const STEPS = [
  { name: "day", upToDays: 92, startOf: startOfDay, add: addDays },
  { name: "week", upToDays: 92 * 7, startOf: startOfISOWeek, add: addWeeks },
  { name: "month", upToDays: Number.POSITIVE_INFINITY, startOf: startOfMonth, add: addMonths },
] as const;

/** The range in days, or in weeks or months if it is long, each with its `days`. Empty periods are included. */
export function periodsOf<Day extends { key: string | null }>(days: Day[], { since, until }: Bounds, now = new Date()) {
  const dated = days.map((day) => ({ day, start: parseISO(day.key ?? "") }));
  const end = min([until ?? now, max([now, addDays(dated.at(-1)?.start ?? now, 1)])]);
  const start = since ? max([since, 0]) : (dated[0]?.start ?? end);
  const step = STEPS.find(({ upToDays }) => differenceInCalendarDays(end, start) <= upToDays) ?? STEPS[2];
  const periods = [];
  for (let low: Date = step.startOf(start); low < end; low = step.add(low, 1)) {
    const high = step.add(low, 1);
    periods.push({
      start: low,
      bounds: { since: max([low, start]).toISOString(), until: min([high, until ?? high]).toISOString() },
      days: dated.filter((each) => each.start >= low && each.start < high).map(({ day }) => day),
    });
  }
  return { step: step.name, periods };
}
