import { BarChart } from "@/charts/BarChart";
import { Legend } from "@/charts/series";
import { plural } from "@/lib/format";
import { describeRange, type TimeRange, tickStyle } from "@/lib/time";
import { Card } from "@/ui/Card";
import { type Counted, rowsBehind } from "@/values/counts";
import type { Overview } from "./query";
import { Totals } from "./Totals";

const SERIES = [
  { label: "Ran", tone: "accent", count: "ran", counted: "RAN" },
  { label: "May have run", tone: "warn", count: "runUnknown", counted: "RUN_UNKNOWN" },
  { label: "Not run", tone: "neutral", count: "notRun", counted: "NOT_RUN" },
] as const;

function totalsOf(counts: Overview["counts"], range: TimeRange) {
  const calls = (label: string, value: number, counted: Counted, note: string) => ({
    ...{ label, value, note },
    to: rowsBehind(counted, range),
  });
  const overflows = counts.calls - counts.ran - counts.runUnknown - counts.notRun;
  const ofPolicies = [
    calls("Denied", counts.denied, "DENIED", "Refused by a policy"),
    calls("Unjudged", counts.unjudged, "UNJUDGED", "Imports and telemetry aside"),
  ];
  return [
    calls(
      "Tool calls",
      counts.calls,
      "CALLS",
      overflows ? `With ${plural(overflows, "row")} for overflow` : "Each counted once",
    ),
    calls("Commands", counts.commands, "COMMANDS", "In a shell"),
    calls("Failed", counts.failed, "FAILED", "Reported as an error"),
    calls("May have run", counts.runUnknown, "RUN_UNKNOWN", "No run was reported"),
    calls("Not run", counts.notRun, "NOT_RUN", "Denied, refused or cut off"),
    // An import asks no policy, so there a 0 would mean nothing.
    ...ofPolicies.filter(({ value }) => value || counts.judged),
  ];
}

export function Activity({ overview: { counts, buckets }, range }: { overview: Overview; range: TimeRange }) {
  const span = Date.parse(buckets.at(-1)?.end ?? "") - Date.parse(buckets[0]?.start ?? "");
  const bars = buckets.map(({ start, end, counts }) => ({
    tick: tickStyle(span).format(new Date(start)),
    title: describeRange({ since: start, until: end }),
    parts: SERIES.map(({ count, counted }) => ({
      value: counts[count],
      to: rowsBehind(counted, { since: start, until: end }),
    })),
  }));
  return (
    <Card title="Activity" detail="calls by whether they ran" actions={<Legend series={SERIES} />}>
      <Totals totals={totalsOf(counts, range)} />
      <BarChart series={SERIES} bars={bars} />
    </Card>
  );
}
