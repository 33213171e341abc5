import { dayMinuteStyle, daySecondStyle, fullStyle, needsYear, numericStyle, ZONE } from "@/lib/time";

const DATED = [dayMinuteStyle, daySecondStyle];

/** A moment in the viewer's zone. */
export function Time({ at, style = daySecondStyle }: { at: string; style?: Intl.DateTimeFormat }) {
  const time = new Date(at);
  return (
    <time
      dateTime={at}
      title={`${fullStyle.format(time)} (${ZONE})`}
      className="whitespace-nowrap text-muted tabular-nums"
    >
      {(needsYear(time) && DATED.includes(style) ? numericStyle : style).format(time)}
    </time>
  );
}
