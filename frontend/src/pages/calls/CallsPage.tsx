import { graphql, type Schema } from "@/api/graphql";
import { FILTERS, secondary } from "@/list/controls";
import { ListCard } from "@/list/ListCard";
import { ListPage } from "@/list/ListPage";
import { LiveTail } from "@/list/LiveTail";
import { NoRows } from "@/list/NoRows";
import { SearchCoverage } from "@/list/SearchCoverage";
import { useList, useListQuery } from "@/list/useList";
import { CallLine } from "@/values/call";
import { CALL_COLUMNS } from "./columns";
import { SaidIn } from "./SaidIn";

const CallsQuery = graphql(
  `query ToolCalls($filter: ToolCallFilter, $after: String) {
    toolCalls(filter: $filter, after: $after) { nodes { ...CallLine } pageInfo { hasNextPage endCursor } }
  }`,
  [CallLine],
);

const Changes = graphql(
  "subscription ToolCallsChanged($filter: ToolCallFilter) { toolCallsChanged(filter: $filter) { id } }",
);

const { search, user, tool, state, join, decision, failed, secrets, session, server, client, skill, source } = FILTERS;
const CONTROLS = [
  ...[search, user, tool, FILTERS.risk, FILTERS.ran, state, decision, failed, FILTERS.unjudged],
  ...secondary(FILTERS.effect, FILTERS.branch, FILTERS.machine),
  ...secondary(join, secrets, session, server, client, skill, source, {
    name: "toolUseId",
    label: "tool_use_id",
    kind: "text",
  } as const),
  ...[FILTERS.counted, FILTERS.conversation, FILTERS.request, FILTERS.digest],
];

export function Component() {
  const list = useList<Schema<"ToolCallFilter">>(CONTROLS);
  const query = useListQuery(list, CallsQuery, (data) => data.toolCalls);
  return (
    <ListPage
      title="Tool calls"
      summary="One row for each call, however many places saw it."
      list={list}
      exportAs="tool-calls"
      actions={<LiveTail list={list} changes={Changes} refresh={query.refetch} />}
    >
      {list.values.search && <SearchCoverage />}
      {list.values.search && <SaidIn search={String(list.values.search)} />}
      <ListCard
        label="Tool calls"
        query={query}
        columns={CALL_COLUMNS}
        empty={<NoRows list={list} noun="tool calls" />}
      />
    </ListPage>
  );
}
