import { parseISO } from "date-fns";
import { sum } from "@/charts/series";
import { formatCompact, formatCount, plural } from "@/lib/format";
import { dayStyle } from "@/lib/time";
import { CARD } from "@/ui/Card";
import { costOf, tokensOf } from "@/values/usage";
import { formatShare, type Measure } from "./measures";
import type { Day, Usage } from "./query";

type Props = { total: Usage; earlier: Usage | undefined; days: Day[]; measure: Measure };

/** Two totals are compared only where both are whole. */
function change(now: number | null, before: number | null | undefined, leftOut: number) {
  if (!now || !before || leftOut) return undefined;
  const percent = Math.round((100 * (now - before)) / before);
  return `${percent < 0 ? "−" : "+"}${formatCount(Math.abs(percent))}% on the period before`;
}

export function Totals({ total, earlier, days, measure }: Props) {
  const [cost, tokens] = [costOf(total), tokensOf(total)];
  const daily = days.map((day) => ({ key: day.key ?? "", value: sum(day.parts.map(measure.amountOf)) }));
  const peak = daily.reduce((highest, day) => (day.value > highest.value ? day : highest), { key: "", value: 0 });
  const { figure: known, note: partial } = measure.totalOf(total);
  const inUnit = (value: number) => (known ? `${partial ? "≥ " : ""}${measure.unit.full(value)}` : null);
  const read = total.inputTokens + total.cacheReadTokens + total.cacheWriteTokens;
  const unpriced = total.unpricedRequests + (earlier?.unpricedRequests ?? 0);
  const figures = [
    {
      label: "Cost at list prices",
      figure: cost.figure,
      note: cost.note ?? change(total.costMicrodollars, earlier?.costMicrodollars, unpriced),
    },
    { label: "Tokens", figure: tokens.figure, note: tokens.note ?? `${formatCompact(total.outputTokens)} of output` },
    { label: "Model requests", figure: formatCount(total.requests), note: "Each counted once" },
    {
      label: "Per active day",
      figure: inUnit(measure.amountOf(total) / Math.max(days.length, 1)),
      note: `Over ${plural(days.length, "day")}`,
    },
    { label: "Highest day", figure: inUnit(peak.value), note: peak.key && dayStyle.format(parseISO(peak.key)) },
    { label: "Read from cache", figure: read ? formatShare(total.cacheReadTokens, read) : null, note: "Of all input" },
  ];
  return (
    <section aria-label="Totals" className={CARD}>
      <dl className="grid grid-cols-2 gap-x-6 gap-y-3 px-4 py-3 sm:grid-cols-3 xl:grid-cols-6">
        {figures.map(({ label, figure, note }) => (
          <div key={label}>
            <dt className="text-xs text-muted">{label}</dt>
            <dd className={`text-2xl tracking-tight tabular-nums ${figure ? "font-semibold" : "text-muted"}`}>
              {figure ?? "Unknown"}
            </dd>
            <dd className="text-xs text-muted">{note}</dd>
          </div>
        ))}
      </dl>
    </section>
  );
}
