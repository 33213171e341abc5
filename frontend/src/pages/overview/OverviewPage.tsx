import { useGraph } from "@/api/client";
import { Ranking } from "@/charts/Ranking";
import { formatCount } from "@/lib/format";
import { type Bounds, PRESETS, type TimeRange, ZONE } from "@/lib/time";
import { href } from "@/lib/url";
import { AddressNotices } from "@/list/AddressNotices";
import { TimeRangePicker } from "@/list/TimeRangePicker";
import { useList, useViewQuery } from "@/list/useList";
import { ConnectGuide } from "@/pages/connect/ConnectGuide";
import { buttonStyle } from "@/ui/Button";
import { CARD, Card } from "@/ui/Card";
import { Link } from "@/ui/Link";
import { Page } from "@/ui/Page";
import { Loaded } from "@/ui/states";
import { PROVIDERS } from "@/values/labels";
import { Activity } from "./Activity";
import { Alarms } from "./Alarms";
import { Attention } from "./Attention";
import { LatestQuery, type Overview, OverviewQuery } from "./query";

const REFRESH_MS = 10_000;
const SHOWN_SHARES = 8;

/** The last week, unless all that is recorded is older, as an imported history may be. */
function useDefaultRange() {
  const { data } = useGraph(LatestQuery, {});
  const times = data ? [...data.toolCalls.nodes, ...data.requests.nodes].map((row) => new Date(row.createdAt)) : [];
  return times.length && times.every((time) => time < PRESETS["7d"].start(new Date())) ? "all" : "7d";
}

/** Counts are of whole minutes, so the rows that they open are too. */
function countedRange(range: TimeRange, { since, until }: Overview): TimeRange {
  return "range" in range ? range : { since: range.since && since, until: range.until && until };
}

export function Component() {
  const list = useList<Bounds>([], useDefaultRange());
  const query = useViewQuery(list, OverviewQuery, () => ({ ...list.filter(), timeZone: ZONE }), REFRESH_MS);
  const range = query.data ? countedRange(list.range, query.data.overview) : list.range;
  const gemini = (["gemini", "vertex"] as const).filter((provider) => query.data?.[provider].nodes.length);
  return (
    <Page
      title="Overview"
      summary="What the agents did, and what needs a look. Each number opens its rows."
      actions={
        <>
          {gemini.map((provider) => (
            <Link
              key={provider}
              to={href("/requests", { ...range, provider })}
              title="Each shows which tools Gemini would refuse, and why"
              className={buttonStyle()}
            >
              {PROVIDERS[provider]} requests
            </Link>
          ))}
          <TimeRangePicker range={list.range} onChange={list.setRange} />
        </>
      }
    >
      <AddressNotices list={list} />
      <Loaded query={query}>
        {({ overview, anyCall, anyRequest, ...latest }) =>
          anyCall.nodes.length || anyRequest.nodes.length ? (
            <>
              <Attention overview={overview} range={range} />
              <Activity overview={overview} range={range} />
              <div className="grid grid-cols-1 gap-4 lg:grid-cols-2 xl:grid-cols-3">
                <Alarms data={latest} range={range} />
                <Shares title="Busiest tools" filter="tool" shares={overview.topTools} range={range} />
                <Shares title="Busiest users" filter="user" shares={overview.topUsers} range={range} />
              </div>
            </>
          ) : (
            <div className={CARD}>
              <ConnectGuide title="No tool calls are recorded yet" />
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}

type SharesProps = { title: string; filter: string; shares: Overview["topTools"]; range: TimeRange };

function Shares({ title, filter, shares, range }: SharesProps) {
  const ranks = shares.slice(0, SHOWN_SHARES).map(({ name, calls }) => ({
    label: name,
    to: href("/tool-calls", { ...range, [filter]: name }),
    values: [calls],
    figure: formatCount(calls),
  }));
  return (
    <Card title={title} detail="by calls">
      <Ranking series={[{ label: "Calls", tone: "accent" }]} ranks={ranks} />
    </Card>
  );
}
