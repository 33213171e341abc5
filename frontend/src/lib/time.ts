import { addDays, isSameYear, lightFormat, parseISO, startOfDay, startOfMinute } from "date-fns";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

// Counts are kept by the minute, so a range that starts on one gives a count and its list the same rows.
const last = (ms: number) => (now: Date) => startOfMinute(now.getTime() - ms);

export const PRESETS = {
  "15m": { label: "Last 15 minutes", start: last(15 * MINUTE) },
  "1h": { label: "Last hour", start: last(HOUR) },
  today: { label: "Today", start: (now: Date) => startOfDay(now) },
  "24h": { label: "Last 24 hours", start: last(DAY) },
  "7d": { label: "Last 7 days", start: last(7 * DAY) },
  "30d": { label: "Last 30 days", start: last(30 * DAY) },
  "90d": { label: "Last 90 days", start: last(90 * DAY) },
  all: { label: "All time", start: () => undefined },
};

export type Preset = keyof typeof PRESETS;

/** A half-open range of instants, in ISO 8601. */
export type Bounds = { since?: string; until?: string };

/** As the URL holds it. A preset stays a name, so that it moves with the clock. */
export type TimeRange = { range: Preset } | Bounds;

/** A time in ISO 8601. Without an offset it is the viewer's own. */
export function readInstant(text: string | null): string | undefined {
  // A plus that was not escaped arrives as a space.
  const time = parseISO(text?.match(/^\d{4}-\d\d-\d\d.*/)?.[0].replace(/(T.*) /, "$1+") ?? "");
  return Number.isNaN(time.getTime()) ? undefined : time.toISOString();
}

export function boundsOf(range: TimeRange, now = new Date()): Bounds {
  return "range" in range ? { since: PRESETS[range.range].start(now)?.toISOString() } : range;
}

export type LocalMoment = { day: string; time: string };

/** What the viewer picked, read in their own zone. A last day without a time is included whole. */
export function pickedBounds(first: LocalMoment, end: LocalMoment): Bounds {
  const local = ({ day, time }: LocalMoment) => new Date(`${day}T${time || "00:00"}`);
  return {
    since: first.day ? local(first).toISOString() : undefined,
    until: end.day ? addDays(local(end), end.time ? 0 : 1).toISOString() : undefined,
  };
}

/** What `pickedBounds` makes these bounds from. */
export function momentsOf({ since, until }: Bounds): [LocalMoment, LocalMoment] {
  const moment = (bound: string | undefined, wholeDay: number): LocalMoment => {
    if (!bound) return { day: "", time: "" };
    const time = new Date(bound);
    return isMidnight(time)
      ? { day: lightFormat(addDays(time, wholeDay), "yyyy-MM-dd"), time: "" }
      : { day: lightFormat(time, "yyyy-MM-dd"), time: lightFormat(time, time.getSeconds() ? "HH:mm:ss" : "HH:mm") };
  };
  return [moment(since, 0), moment(until, -1)];
}

const isMidnight = (time: Date) => time.getTime() === startOfDay(time).getTime();

const style = (options: Intl.DateTimeFormatOptions) => new Intl.DateTimeFormat(undefined, options);
const DATE = { month: "short", day: "numeric" } as const;
const CLOCK = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const;

const monthStyle = style({ year: "numeric", month: "short" });
export const dayStyle = style(DATE);
export const minuteStyle = style(CLOCK);
export const secondStyle = style({ ...CLOCK, second: "2-digit" });
export const dayMinuteStyle = style({ ...DATE, ...CLOCK });
export const daySecondStyle = style({ ...DATE, ...CLOCK, second: "2-digit" });
export const yearStyle = style({ year: "numeric", ...DATE, ...CLOCK });
export const numericStyle = style({ year: "2-digit", month: "numeric", day: "numeric", ...CLOCK });
export const fullStyle = style({
  year: "numeric",
  ...DATE,
  ...CLOCK,
  second: "2-digit",
  fractionalSecondDigits: 3,
  timeZoneName: "shortOffset",
});

export const ZONE = dayStyle.resolvedOptions().timeZone;

/** Whether a date without its year could be misread. Early in January, a day in December cannot. */
export const needsYear = (time: Date, now = new Date()) =>
  !isSameYear(time, now) && Math.abs(now.getTime() - time.getTime()) > 31 * DAY;

/** How an axis that covers this many milliseconds names its times. */
export const tickStyle = (span: number) => (span > 180 * DAY ? monthStyle : span > 2 * DAY ? dayStyle : minuteStyle);

export function describeRange(range: TimeRange): string {
  if ("range" in range) return PRESETS[range.range].label;
  const [since, until] = [range.since, range.until].map((time) => (time ? new Date(time) : undefined));
  if (!since || !until) return `${since ? "Since" : "Before"} ${yearStyle.format(since ?? until)}`;
  const wholeDays = [since, until].every(isMidnight);
  return wholeDays && since < until
    ? style({ year: "numeric", ...DATE }).formatRange(since, addDays(until, -1))
    : yearStyle.formatRange(since, until);
}
