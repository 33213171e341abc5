import { useState } from "react";
import { BarChart } from "@/charts/BarChart";
import { sum } from "@/charts/series";
import { formatCount } from "@/lib/format";
import { type Bounds, describeRange, tickStyle } from "@/lib/time";
import type { Params } from "@/lib/url";
import { Dot, MARKS, type Mark } from "@/ui/Badge";
import { Button } from "@/ui/Button";
import { type Column, DataTable, RowLink } from "@/ui/DataTable";
import { Count, Tokens } from "@/values/amounts";
import { costOf, TotalValue } from "@/values/usage";
import { DIMENSIONS, type Dimension, formatShare, type Measure, nameOf } from "./measures";
import type { periodsOf } from "./periods";
import type { Day, Usage } from "./query";

const COLOURS: Mark[] = ["accent", "teal", "orange", "sky", "pink", "lime", "violet", "brown"];
const FIRST_ROWS = 10;
const DAY_MS = 86_400_000;

type Props = {
  /** The highest first. */
  rows: Usage[];
  dimension: Dimension;
  measure: Measure;
  /** The page's own address, with these changes. */
  narrowed: (changes: Params & Bounds) => string;
};

export function OverTime({ rows, dimension, measure, narrowed, periods }: Props & ReturnType<typeof periodsOf<Day>>) {
  const coloured = rows.slice(0, COLOURS.length);
  const series = [
    ...coloured.map(({ key }, place) => ({ label: nameOf(dimension, key, rows), tone: COLOURS[place] as Mark })),
    ...(rows.length > coloured.length ? [{ label: "Others", tone: "neutral" as const }] : []),
  ];
  const span = Number(periods.at(-1)?.start) - Number(periods[0]?.start);
  const bars = periods.map(({ start, bounds, days }) => {
    const parts = days.flatMap((day) => day.parts);
    const values = coloured.map(({ key }) => sum(parts.filter((part) => part.key === key).map(measure.amountOf)));
    return {
      tick: tickStyle(Math.max(span, 3 * DAY_MS)).format(start),
      title: describeRange(bounds),
      parts: [...values, sum(parts.map(measure.amountOf)) - sum(values)].map((value, place) => {
        const key = coloured[place]?.key;
        return { value, to: narrowed({ range: null, ...bounds, ...(key && { [dimension]: key }) }) };
      }),
    };
  });
  return <BarChart series={series} bars={bars} unit={measure.unit} />;
}

/** It is the chart's legend too. */
export function Shares({ rows, dimension, measure, narrowed }: Props) {
  const [showsAll, setShowsAll] = useState(false);
  const [whole, highest] = [sum(rows.map(measure.amountOf)), Math.max(...rows.map(measure.amountOf))];
  const colourOf = (row: Usage) => COLOURS[rows.indexOf(row)] ?? "neutral";
  const tokens = (header: string, name: Extract<keyof Usage, `${string}Tokens`>): Column<Usage> => ({
    header,
    width: 6.5,
    numeric: true,
    hideBelow: "md",
    cell: (row) => <Tokens value={row.tokens ? row[name] : null} />,
  });
  const columns: Column<Usage>[] = [
    {
      header: DIMENSIONS[dimension].label,
      cell: (row) => (
        <span className="flex items-center gap-2" title={row.key ?? undefined}>
          <Dot tone={colourOf(row)} />
          {row.key === null ? (
            <span className="text-muted">{nameOf(dimension, null, rows)}</span>
          ) : (
            <RowLink to={narrowed({ [dimension]: row.key, by: null })} className="truncate">
              {nameOf(dimension, row.key, rows)}
            </RowLink>
          )}
        </span>
      ),
    },
    {
      header: `Share of ${measure.label.toLowerCase()}`,
      width: 14,
      hideBelow: "sm",
      cell: (row) =>
        measure.amountOf(row) ? (
          <span className="flex items-center gap-2">
            <span className="w-11 shrink-0 text-right tabular-nums">{formatShare(measure.amountOf(row), whole)}</span>
            <span className="flex-1">
              <span
                className="block h-2 rounded-xs"
                style={{ width: `${(100 * measure.amountOf(row)) / highest}%`, background: MARKS[colourOf(row)] }}
              />
            </span>
          </span>
        ) : null,
    },
    { header: "Requests", width: 6, numeric: true, cell: (row) => <Count value={row.requests} /> },
    tokens("Input", "inputTokens"),
    tokens("Output", "outputTokens"),
    tokens("Cache write", "cacheWriteTokens"),
    tokens("Cache read", "cacheReadTokens"),
    { header: "Cost", width: 7.5, numeric: true, cell: (row) => <TotalValue {...costOf(row)} /> },
  ];
  return (
    <div className="border-t">
      <DataTable
        dense
        label={`Usage by ${dimension}`}
        columns={columns}
        rows={showsAll ? rows : rows.slice(0, FIRST_ROWS)}
      />
      {rows.length > FIRST_ROWS && !showsAll && (
        <Button variant="quiet" className="m-2" onClick={() => setShowsAll(true)}>
          Show all {formatCount(rows.length)}
        </Button>
      )}
    </div>
  );
}
