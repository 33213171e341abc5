import { useState } from "react";
import { useGraph } from "@/api/client";
import { Ranking } from "@/charts/Ranking";
import { formatCount } from "@/lib/format";
import { type Bounds, PRESETS, type Preset, type TimeRange, ZONE } from "@/lib/time";
import { href } from "@/lib/url";
import { AddressNotices } from "@/list/AddressNotices";
import { TimeRangePicker } from "@/list/TimeRangePicker";
import { useList, useViewQuery } from "@/list/useList";
import { ConnectGuide } from "@/pages/connect/ConnectGuide";
import { CARD, Card } from "@/ui/Card";
import { Page } from "@/ui/Page";
import { Loaded } from "@/ui/states";
import { Activity } from "./Activity";
import { Alarms } from "./Alarms";
import { Breakdown } from "./Breakdown";
import { Headlines } from "./Headlines";
import { ExtentQuery, type Overview, type OverviewData, OverviewQuery } from "./query";
import { LatestConversations, LatestFiles, NewTargets } from "./Recent";
import { Relays } from "./Relays";

const REFRESH_MS = 10_000;
const SHOWN_TOOLS = 8;
const TITLE = {
  title: "Overview",
  summary: "What the agents did, as their calls' inputs say. Each number opens its rows.",
};

/** Counts are of whole minutes, so the rows that they open are too. */
function countedRange(range: TimeRange, { since, until }: Overview): TimeRange {
  return "range" in range ? range : { since: range.since && since, until: range.until && until };
}

/** It opens on the last week if that holds all there is, and on all time if the last month holds nothing. */
export function Component() {
  const [now] = useState(new Date());
  const extent = useGraph(
    ExtentQuery,
    { weekAgo: PRESETS["7d"].start(now).toISOString() },
    { refetchInterval: REFRESH_MS },
  );
  const { data } = extent;
  const latest = data ? [...data.toolCalls.nodes, ...data.requests.nodes].map((row) => new Date(row.createdAt)) : [];
  if (data && latest.length) {
    const isAllOld = latest.every((time) => time < PRESETS["30d"].start(now));
    return <Filled defaultRange={isAllOld ? "all" : data.older.nodes.length ? "30d" : "7d"} />;
  }
  return (
    <Page {...TITLE}>
      <div className={CARD}>
        <Loaded query={extent}>{() => <ConnectGuide title="No tool calls are recorded yet" />}</Loaded>
      </div>
    </Page>
  );
}

function Filled({ defaultRange }: { defaultRange: Preset }) {
  const list = useList<Bounds>([], defaultRange);
  const query = useViewQuery(list, OverviewQuery, () => ({ ...list.filter(), timeZone: ZONE }), REFRESH_MS);
  return (
    <Page {...TITLE} actions={<TimeRangePicker range={list.range} onChange={list.setRange} />}>
      <AddressNotices list={list} />
      <Loaded query={query}>{(data) => <Cards data={data} range={countedRange(list.range, data.overview)} />}</Loaded>
    </Page>
  );
}

function Cards({ data, range }: { data: OverviewData; range: TimeRange }) {
  const { overview } = data;
  const tools = overview.topTools.slice(0, SHOWN_TOOLS).map(({ name, calls }) => ({
    label: name,
    to: href("/tool-calls", { ...range, tool: name }),
    values: [calls],
    figure: formatCount(calls),
  }));
  // Files and hosts know when they were last seen, which says nothing of a range that has ended.
  const isToNow = overview.filesChanged !== null;
  return (
    <>
      <Headlines overview={overview} range={range} />
      <Alarms data={data} range={range} />
      <div className="grid grid-cols-1 gap-4 xl:grid-cols-2">
        <Breakdown by="project" parts={overview.projects} range={range} />
        {overview.users.length > 1 ? (
          <Breakdown by="user" parts={overview.users} range={range} />
        ) : (
          <LatestConversations data={data} range={range} />
        )}
      </div>
      <Activity overview={overview} range={range} />
      <div className="grid grid-cols-1 gap-4 xl:auto-cols-fr xl:grid-flow-col xl:grid-cols-none">
        {isToNow && <LatestFiles data={data} range={range} />}
        {isToNow && <NewTargets data={data} range={range} />}
        <Card title="Busiest tools" detail="by calls">
          <Ranking series={[{ label: "Calls", tone: "accent" }]} ranks={tools} />
        </Card>
      </div>
      <Relays data={data} range={range} />
    </>
  );
}
