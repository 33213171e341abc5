import { useGraph } from "@/api/client";
import { graphql, type ResultOf, type Schema } from "@/api/graphql";
import { Redacted } from "@/json/LongText";
import { formatCount, head } from "@/lib/format";
import { FILTERS, secondary } from "@/list/controls";
import { ListCard } from "@/list/ListCard";
import { ListPage } from "@/list/ListPage";
import { NoRows } from "@/list/NoRows";
import { SearchCoverage } from "@/list/SearchCoverage";
import { type List, useList, useListQuery } from "@/list/useList";
import { Button } from "@/ui/Button";
import { type Column, RowLink } from "@/ui/DataTable";
import { Duration } from "@/values/amounts";
import { CallFlags, CallLine } from "@/values/call";
import { effectParameter } from "@/values/effects";
import { PersonCell } from "@/values/Person";
import { ProjectCell } from "@/values/Project";
import { UnusualRun } from "@/values/runs";
import { Time } from "@/values/Time";

const CommandsQuery = graphql(
  `query Commands($filter: ToolCallFilter, $after: String) {
    toolCalls(filter: $filter, after: $after) {
      nodes { ...CallLine activity(lines: 1) { command } artifact { excerpt } }
      pageInfo { hasNextPage endCursor }
    }
  }`,
  [CallLine],
);

const ProgramsQuery = graphql(`
  query Programs($project: String) {
    targets(kind: PROGRAM, project: $project, sort: CALLS, first: 12) { nodes { name calls } }
  }
`);

type Filter = Schema<"ToolCallFilter">;

const SHOWN_LENGTH = 400;

const COLUMNS: Column<ResultOf<typeof CommandsQuery>["toolCalls"]["nodes"][number]>[] = [
  { header: "Time", width: 9.25, hideBelow: "sm", cell: (call) => <Time at={call.createdAt} /> },
  {
    header: "Command",
    cell: (call) => (
      <div className="flex flex-wrap items-center justify-between gap-x-2">
        <div className="min-w-0 flex-[1_1_24rem]">
          <RowLink to={`/tool-calls/${call.id}`} className="code line-clamp-2 whitespace-pre-wrap wrap-anywhere">
            <Redacted text={head(call.activity.command || call.inputSummary || call.tool, SHOWN_LENGTH)} />
          </RowLink>
          <p className="truncate text-xs text-muted">{call.artifact?.excerpt}</p>
        </div>
        <span className="flex flex-wrap gap-1">
          <CallFlags call={call} />
          <UnusualRun call={call} />
        </span>
      </div>
    ),
  },
  { header: "Project", width: 9, hideBelow: "md", cell: (call) => <ProjectCell {...call} /> },
  { header: "User", width: 8, hideBelow: "md", cell: (call) => <PersonCell {...call} /> },
  {
    header: "Duration",
    width: 5.75,
    numeric: true,
    hideBelow: "lg",
    cell: ({ execution }) => <Duration value={execution?.durationMs ?? null} />,
  },
];

const { search, user, risk, effect, failed, ran, decision, secrets, client, session, branch, machine } = FILTERS;
const CONTROLS = [
  ...[search, user, risk, failed],
  ...secondary(effect, ran, decision, secrets, client, session, branch, machine),
  FILTERS.conversation,
];

export function Component() {
  const chosen = useList<Filter>(CONTROLS);
  const list: List<Filter> = { ...chosen, filter: () => ({ counted: "COMMANDS", ...chosen.filter() }) };
  const query = useListQuery(list, CommandsQuery, (data) => data.toolCalls);
  return (
    <ListPage
      title="Commands"
      summary="What the agents ran in a shell, or tried to. What a script does inside is not seen."
      list={list}
      exportAs="tool-calls"
    >
      <Programs list={list} />
      {list.values.search && <SearchCoverage />}
      <ListCard label="Commands" query={query} columns={COLUMNS} empty={<NoRows list={list} noun="commands" />} />
    </ListPage>
  );
}

function Programs({ list }: { list: List<Filter> }) {
  const programs = useGraph(ProgramsQuery, { project: list.project }).data?.targets.nodes;
  if (!programs?.length) return null;
  return (
    <section aria-label="Programs" className="flex flex-wrap items-center gap-1.5">
      <span className="mr-1 text-xs text-muted">Most run, of all time</span>
      {programs.map(({ name, calls }) => {
        const effect = effectParameter("PROGRAM", name);
        const isChosen = list.values.effect === effect;
        return (
          <Button
            key={name}
            aria-pressed={isChosen}
            onClick={() => list.change({ effect: !isChosen && effect })}
            className="h-6.5 rounded-full border-line"
          >
            <span className="code max-w-40 truncate">{name}</span>
            <span className="text-xs font-normal text-muted">{formatCount(calls)}</span>
          </Button>
        );
      })}
    </section>
  );
}
