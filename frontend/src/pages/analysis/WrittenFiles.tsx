import { graphql, type ResultOf, type Schema } from "@/api/graphql";
import { ListCard } from "@/list/ListCard";
import { NoRows } from "@/list/NoRows";
import { type List, useListQuery } from "@/list/useList";
import { type Column, RowLink } from "@/ui/DataTable";
import { Count } from "@/values/amounts";
import { Time } from "@/values/Time";

const FilesQuery = graphql(`
  query WrittenFiles($filter: SkillFilter, $after: String) {
    writtenFiles(filter: $filter, after: $after) {
      nodes { id path user writes lastCallId lastWrittenAt }
      pageInfo { hasNextPage endCursor }
    }
  }
`);

const COLUMNS: Column<ResultOf<typeof FilesQuery>["writtenFiles"]["nodes"][number]>[] = [
  { header: "Last written", width: 9.25, hideBelow: "sm", cell: (file) => <Time at={file.lastWrittenAt} /> },
  {
    header: "File",
    cell: ({ path, lastCallId }) => (
      <RowLink to={`/tool-calls/${lastCallId}`} className={path ? "code" : "text-muted"}>
        {path ?? "The path is no longer kept"}
      </RowLink>
    ),
  },
  { header: "User", width: 9, hideBelow: "sm", cell: (file) => file.user },
  { header: "Writes", width: 5, numeric: true, cell: (file) => <Count value={file.writes} /> },
];

export function WrittenFiles({ list }: { list: List<Schema<"SkillFilter">> }) {
  const query = useListQuery(list, FilesQuery, (data) => data.writtenFiles);
  return <ListCard label="Files written" query={query} columns={COLUMNS} empty={<NoRows list={list} noun="files" />} />;
}
