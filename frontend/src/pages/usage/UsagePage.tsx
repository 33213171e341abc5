import { ChartColumn } from "lucide-react";
import { useState } from "react";
import { useGraph } from "@/api/client";
import type { ResultOf } from "@/api/graphql";
import { Ranking } from "@/charts/Ranking";
import { type Bounds, boundsOf, PRESETS, ZONE } from "@/lib/time";
import { type Params, withParams } from "@/lib/url";
import { AddressNotices } from "@/list/AddressNotices";
import { FILTERS } from "@/list/controls";
import { FilterBar } from "@/list/FilterBar";
import { TimeRangePicker } from "@/list/TimeRangePicker";
import { type List, useList, useViewQuery } from "@/list/useList";
import { Button } from "@/ui/Button";
import { CARD, Card } from "@/ui/Card";
import { Page } from "@/ui/Page";
import { Segments } from "@/ui/Segments";
import { Empty, Loaded, Notice } from "@/ui/states";
import { OverTime, Shares } from "./Breakdown";
import { Heaviest } from "./Heaviest";
import { DIMENSIONS, type Dimension, MEASURES, type Measure, nameOf, together } from "./measures";
import { periodsOf } from "./periods";
import { EarlierUsageQuery, RecentUsageQuery, type Usage, UsageQuery } from "./query";
import { Totals } from "./Totals";

type Filter = Bounds & Partial<Record<Dimension, string>>;

const REFRESH_MS = 10_000;
const RANKED = 6;
const ALL_DIMENSIONS = Object.keys(DIMENSIONS) as Dimension[];

const labelsOf = (choices: Record<string, { label: string }>) =>
  Object.fromEntries(Object.entries(choices).map(([name, { label }]) => [name, label]));

/** The range of the same length that ends where this one starts; an empty one where there is none. */
function before({ since, until }: Bounds): Bounds {
  const start = since ? Date.parse(since) : 0;
  const length = Math.min(Date.parse(until ?? "") || Number.POSITIVE_INFINITY, Date.now()) - start;
  return { since: new Date(Math.max(start - length, 0)).toISOString(), until: new Date(start).toISOString() };
}

/** It opens on all time if the last month holds nothing. */
export function Component() {
  const [monthAgo] = useState(() => PRESETS["30d"].start(new Date()).toISOString());
  const isAllOld = useGraph(RecentUsageQuery, { since: monthAgo }).data?.usage.length === 0;
  const list = useList<Filter>([FILTERS.user, FILTERS.model, FILTERS.client], isAllOld ? "all" : "30d");
  const unfiltered = ALL_DIMENSIONS.find((name) => !list.filter()[name]) ?? "model";
  const dimension = (list.own.by as Dimension | undefined) ?? unfiltered;
  const of = list.own.of === "tokens" ? "tokens" : "cost";
  const query = useViewQuery(
    { ...list, values: { ...list.values, dimension } },
    UsageQuery,
    () => ({ ...list.filter(), timeZone: ZONE, splitBy: DIMENSIONS[dimension].by }),
    REFRESH_MS,
  );
  return (
    <Page
      title="Usage"
      summary="Tokens, and their cost at list prices. With a subscription or a discount, your bill differs."
      actions={<TimeRangePicker range={list.range} onChange={list.setRange} />}
    >
      <FilterBar specs={list.specs} values={list.values} onChange={list.change}>
        <Segments label="Measure" options={labelsOf(MEASURES)} value={of} onChange={(of) => list.change({ of })} />
      </FilterBar>
      <AddressNotices list={list} />
      <Loaded query={query}>
        {(data) =>
          data.model.length ? (
            <Figures data={data} list={list} dimension={dimension} measure={MEASURES[of]} />
          ) : (
            <NoUsage list={list} />
          )
        }
      </Loaded>
    </Page>
  );
}

type Props = { data: ResultOf<typeof UsageQuery>; list: List<Filter>; dimension: Dimension; measure: Measure };

function Figures({ data, list, dimension, measure }: Props) {
  const earlier = useViewQuery(list, EarlierUsageQuery, () => ({ ...list.filter(), ...before(list.filter()) }));
  const narrowed = (changes: Params) => `/usage?${withParams(changes, list.params)}`;
  const ranked = (rows: Usage[]) => rows.toSorted((one, other) => measure.amountOf(other) - measure.amountOf(one));
  const shown = { rows: ranked(data[dimension]), dimension, measure, narrowed };
  const overTime = periodsOf(data.days, boundsOf(list.range));
  const total = together(data.model);
  const unpriced = data.model.filter((row) => row.unpricedRequests > row.unmeteredRequests);
  return (
    <>
      <Totals
        total={total}
        earlier={earlier.data && !earlier.isPlaceholderData ? together(earlier.data.usage) : undefined}
        days={data.days}
        measure={measure}
      />
      {unpriced.length > 0 && (
        <Notice>
          No list price is known for some requests to {unpriced.map((row) => row.key ?? "an unknown model").join(", ")}.
          Their tokens are counted, and their cost is left out.
        </Notice>
      )}
      <Card
        title={`${measure.label} by ${overTime.step}`}
        detail={ZONE}
        actions={
          <Segments
            label="Split by"
            options={labelsOf(DIMENSIONS)}
            value={dimension}
            onChange={(by) => list.change({ by })}
          />
        }
      >
        {measure.amountOf(total) > 0 && <OverTime {...shown} {...overTime} />}
        <Shares {...shown} />
      </Card>
      <div className="grid grid-cols-1 gap-4 lg:grid-cols-3">
        {ALL_DIMENSIONS.filter((other) => other !== dimension && measure.amountOf(total) > 0).map((other) => (
          <Card
            key={other}
            title={`By ${other}`}
            detail={data[other].length > RANKED && `highest ${RANKED} of ${data[other].length}`}
          >
            <Ranking
              series={[{ label: measure.label, tone: "accent" }]}
              ranks={ranked(data[other])
                .slice(0, RANKED)
                .map((row) => ({
                  label: <span title={row.key ?? undefined}>{nameOf(other, row.key, data[other])}</span>,
                  to: narrowed(row.key === null ? { by: other } : { [other]: row.key }),
                  values: [measure.amountOf(row)],
                  figure: measure.totalOf(row).figure,
                }))}
            />
          </Card>
        ))}
      </div>
      <Heaviest list={list} measure={measure} />
    </>
  );
}

function NoUsage({ list }: { list: List<Filter> }) {
  const { since, until, ...conditions } = list.filter();
  const isNarrowed = since || until || Object.keys(conditions).length;
  return (
    <div className={CARD}>
      <Empty icon={ChartColumn} title={isNarrowed ? "No usage matches" : "No usage is recorded yet"}>
        <p>
          <code className="code">toolledger import</code> reads it from the clients' own records, and after{" "}
          <code className="code">toolledger connect</code> it comes as they work.
        </p>
        {(since || until) && (
          <Button className="text-ink" onClick={() => list.setRange({ range: "all" })}>
            Show all time
          </Button>
        )}
      </Empty>
    </div>
  );
}
