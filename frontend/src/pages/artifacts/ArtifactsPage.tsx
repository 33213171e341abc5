import { useGraph } from "@/api/client";
import { graphql, type Schema } from "@/api/graphql";
import { FILTERS, secondary } from "@/list/controls";
import type { FilterSpec, FilterValues } from "@/list/filters";
import { ListCard } from "@/list/ListCard";
import { ListPage } from "@/list/ListPage";
import { LiveTail } from "@/list/LiveTail";
import { NoRows } from "@/list/NoRows";
import { SearchCoverage } from "@/list/SearchCoverage";
import { type List, useList, useListQuery } from "@/list/useList";
import { Button } from "@/ui/Button";
import { TYPE_LABELS } from "@/values/ArtifactType";
import { KINDS } from "@/values/labels";
import { ARTIFACT_COLUMNS, ArtifactLine } from "./columns";

const ArtifactsQuery = graphql(
  `query Artifacts($filter: ArtifactFilter, $after: String) {
    artifacts(filter: $filter, after: $after) { nodes { ...ArtifactLine } pageInfo { hasNextPage endCursor } }
  }`,
  [ArtifactLine],
);

const AnyStructuredQuery = graphql("query AnyStructured { artifacts(first: 1) { nodes { id } } }");

const Changes = graphql(
  "subscription ArtifactsChanged($filter: ArtifactFilter) { artifactsChanged(filter: $filter) { id } }",
);

type Filter = Schema<"ArtifactFilter">;

/** The Type column says "File" for a file, whatever its type. */
const asShown = (type: string): FilterValues =>
  type === "file" ? { isFile: true, showAll: true } : { type, isFile: false };

const { search, user, session, tool, source, skill, failed, secrets, server, client, join, decision } = FILTERS;
const CONTROLS: FilterSpec<keyof Filter>[] = [
  { name: "showAll", label: "Show all results", kind: "flag" },
  ...[search, user, session, tool, source, skill, failed],
  {
    name: "type",
    label: "Type",
    kind: "choice",
    options: { ...TYPE_LABELS, file: "File" },
    conditions: asShown,
    secondary: true,
  },
  { name: "kind", label: "Counts as", kind: "choice", options: KINDS, secondary: true },
  ...secondary(secrets, server, client, join, decision, FILTERS.ran, FILTERS.unjudged),
  ...[FILTERS.counted, FILTERS.conversation, FILTERS.digest],
];

const showingAll = (list: List<Filter>): List<Filter> => ({
  ...list,
  specs: list.specs.filter((spec) => spec.name !== "showAll"),
  values: { ...list.values, showAll: true },
  filter: () => ({ ...list.filter(), showAll: true }),
});

export function Component() {
  const chosen = useList<Filter>(CONTROLS);
  // Without an MCP server that declares data, the default view would stay empty however much is recorded.
  const isAllPlain = useGraph(AnyStructuredQuery, {}).data?.artifacts.nodes.length === 0;
  const list = isAllPlain ? showingAll(chosen) : chosen;
  const query = useListQuery(list, ArtifactsQuery, (data) => data.artifacts);
  const { showAll } = list.filter();
  return (
    <ListPage
      title="Artifacts"
      summary={showAll ? "Every tool result, builtin tools included." : "The results that a server declared as data."}
      list={list}
      exportAs="artifacts"
      actions={<LiveTail list={list} changes={Changes} refresh={query.refetch} />}
    >
      {list.values.search && <SearchCoverage />}
      <ListCard
        label="Artifacts"
        query={query}
        columns={ARTIFACT_COLUMNS}
        empty={
          <NoRows list={list} noun={showAll ? "results" : "structured results"}>
            {!showAll && (
              <Button onClick={() => list.change({ showAll: true })}>Include builtin tools and plain text</Button>
            )}
          </NoRows>
        }
      />
    </ListPage>
  );
}
