import { daySecondStyle, fullStyle, needsYear, numericStyle, ZONE } from "@/lib/time";

/** A moment in the viewer's zone. */
export function Time({ at, style }: { at: string; style?: Intl.DateTimeFormat }) {
  const time = new Date(at);
  return (
    <time
      dateTime={at}
      title={`${fullStyle.format(time)} (${ZONE})`}
      className="whitespace-nowrap text-muted tabular-nums"
    >
      {(style ?? (needsYear(time) ? numericStyle : daySecondStyle)).format(time)}
    </time>
  );
}
