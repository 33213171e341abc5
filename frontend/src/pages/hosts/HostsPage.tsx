import { graphql, type ResultOf } from "@/api/graphql";
import { boundsOf, PRESETS } from "@/lib/time";
import { AddressNotices } from "@/list/AddressNotices";
import { FilterBar } from "@/list/FilterBar";
import type { FilterSpec } from "@/list/filters";
import { ListCard } from "@/list/ListCard";
import { NoRows } from "@/list/NoRows";
import { TimeRangePicker } from "@/list/TimeRangePicker";
import { useList, usePageQuery } from "@/list/useList";
import { Badge } from "@/ui/Badge";
import { type Column, RowLink } from "@/ui/DataTable";
import { Link } from "@/ui/Link";
import { Page } from "@/ui/Page";
import { Segments } from "@/ui/Segments";
import { Count } from "@/values/amounts";
import { callsWith, EFFECTS_CAVEAT, inContext } from "@/values/effects";
import { ProjectName } from "@/values/Project";
import { Time } from "@/values/Time";

const TargetsQuery = graphql(`
  query Targets(
    $kind: EffectKind!, $project: String, $since: DateTime, $firstSeenSince: DateTime, $search: String,
    $sort: TargetSort!, $after: String
  ) {
    targets(
      kind: $kind, project: $project, since: $since, firstSeenSince: $firstSeenSince, search: $search,
      sort: $sort, after: $after
    ) {
      nodes { kind name calls firstSeenAt lastSeenAt firstCall { id conversationId user project tool inputSummary } }
      pageInfo { hasNextPage endCursor }
    }
  }
`);

type Target = ResultOf<typeof TargetsQuery>["targets"]["nodes"][number];

const columns = (noun: string): Column<Target>[] => [
  {
    header: noun,
    width: 19,
    cell: ({ kind, name, firstSeenAt }) => (
      <div className="flex items-center gap-2">
        <RowLink to={callsWith(kind, name)} title={name} className="code truncate">
          {name}
        </RowLink>
        {new Date(firstSeenAt) > PRESETS["24h"].start(new Date()) && (
          <Badge tone="accent" hint="First seen in the last 24 hours.">
            New
          </Badge>
        )}
      </div>
    ),
  },
  { header: "First seen", width: 9.25, sort: "FIRST_SEEN", cell: (target) => <Time at={target.firstSeenAt} /> },
  {
    header: "First call",
    hideBelow: "md",
    cell: ({ firstCall: call }) =>
      call && (
        <Link to={inContext(call)} className="-my-1 block rounded-xs *:truncate hover:text-accent">
          <p className="code">{call.inputSummary ?? call.tool}</p>
          <p className="text-xs text-muted">
            {call.user} · <ProjectName name={call.project} />
          </p>
        </Link>
      ),
  },
  {
    header: "Last seen",
    width: 9.25,
    sort: "LAST_SEEN",
    hideBelow: "sm",
    cell: (target) => <Time at={target.lastSeenAt} />,
  },
  { header: "Calls", width: 5.5, sort: "CALLS", numeric: true, cell: (target) => <Count value={target.calls} /> },
];

const VIEWS = { hosts: ["HOST", "Host"], packages: ["PACKAGE", "Package"] } as const;

const CONTROLS: FilterSpec<"name">[] = [{ name: "name", label: "Name contains", kind: "text" }];

export function Component() {
  const list = useList<{ name?: string }>(CONTROLS);
  const view = list.own.view === "packages" ? "packages" : "hosts";
  const [kind, noun] = VIEWS[view];
  const sort = (list.own.sort ?? "FIRST_SEEN") as "FIRST_SEEN" | "LAST_SEEN" | "CALLS";
  const isNewOnly = list.own.new === "true";
  const query = usePageQuery(
    list,
    TargetsQuery,
    () => ({
      ...{ kind, sort, project: list.project, after: list.after, search: list.filter().name },
      [isNewOnly ? "firstSeenSince" : "since"]: boundsOf(list.range).since,
    }),
    (data) => data.targets,
  );
  return (
    <Page
      title="Hosts and packages"
      summary={`${EFFECTS_CAVEAT} Counts include attempts, and are of all time.`}
      actions={<TimeRangePicker range={list.range} onChange={list.setRange} />}
    >
      <FilterBar
        specs={[...list.specs, { name: "new", label: "First seen in this time range", kind: "flag" }]}
        values={{ ...list.values, ...(isNewOnly && { new: true }) }}
        onChange={list.change}
      >
        <Segments
          label="View"
          options={{ hosts: "Hosts", packages: "Packages" }}
          value={view}
          onChange={(view) => list.change({ view })}
        />
      </FilterBar>
      <AddressNotices list={list} />
      <ListCard
        label={`${noun}s`}
        query={query}
        columns={columns(noun)}
        sorting={{ key: sort, ascending: false, toggle: (sort) => list.change({ sort }) }}
        empty={<NoRows list={list} noun={view} />}
      />
    </Page>
  );
}
