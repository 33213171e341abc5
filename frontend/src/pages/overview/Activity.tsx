import { BarChart } from "@/charts/BarChart";
import { Legend } from "@/charts/series";
import { formatCount, plural } from "@/lib/format";
import { describeRange, type TimeRange, tickStyle } from "@/lib/time";
import { href } from "@/lib/url";
import { Card } from "@/ui/Card";
import { type Counted, rowsBehind } from "@/values/counts";
import { costOf } from "@/values/usage";
import { Figure } from "./Figure";
import type { Overview } from "./query";

const SERIES = [
  { label: "Ran", tone: "good", count: "ran", counted: "RAN" },
  { label: "May have run", tone: "warn", count: "runUnknown", counted: "RUN_UNKNOWN" },
  { label: "Not run", tone: "neutral", count: "notRun", counted: "NOT_RUN" },
] as const;

function totalsOf(counts: Overview["counts"], range: TimeRange) {
  const count = (label: string, value: number, to: string, note: string) => ({
    label,
    figure: formatCount(value),
    to: value ? to : null,
    note,
  });
  const calls = (label: string, value: number, counted: Counted, note: string) =>
    count(label, value, rowsBehind(counted, range), note);
  const cost = costOf(counts);
  const overflows = counts.calls - counts.ran - counts.runUnknown - counts.notRun;
  const viaGateway = [
    calls("Intents", counts.toolCalls, "TOOL_CALLS", "Calls that the gateway saw asked for"),
    count("Requests", counts.requests, href("/requests", range), "To models, through the gateway"),
  ];
  return [
    calls(
      "Tool calls",
      counts.calls,
      "CALLS",
      overflows ? `With ${plural(overflows, "row")} for overflow` : "Each counted once",
    ),
    calls("Ran", counts.ran, "RAN", "With or without an error"),
    calls("May have run", counts.runUnknown, "RUN_UNKNOWN", "No run was reported"),
    calls("Artifacts", counts.artifacts, "ARTIFACTS", "Results of file tools, and cards"),
    ...(counts.requests || counts.toolCalls ? viaGateway : []),
    {
      label: "Cost",
      figure: cost.figure,
      to: cost.figure && href("/analysis/conversations", { ...range, sort: "COST" }),
      note: cost.note ?? (cost.figure ? "Of those requests, at list prices" : "No request was answered"),
    },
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
      <div className="grid grid-cols-2 gap-1 px-2 pt-2 sm:grid-cols-4 xl:grid-cols-7">
        {totalsOf(counts, range).map(({ label, figure, to, note }) => (
          <Figure key={label} to={to} className="rounded-md px-2 py-1.5" hover="hover:bg-raised">
            <span className="block text-xs text-muted">{label}</span>
            <span className={`block text-lg tracking-tight ${figure ? "font-semibold" : "text-muted"}`}>
              {figure ?? "Unknown"}
            </span>
            <span className="block text-xs text-muted">{note}</span>
          </Figure>
        ))}
      </div>
      <BarChart series={SERIES} bars={bars} />
    </Card>
  );
}
