import type { ResultOf } from "@/api/graphql";
import { href } from "@/lib/url";
import { type List, useViewQuery } from "@/list/useList";
import { type ConversationFilter, titleOf } from "@/pages/conversations/list";
import { buttonStyle } from "@/ui/Button";
import { Card } from "@/ui/Card";
import { type Column, DataTable, RowLink } from "@/ui/DataTable";
import { Link } from "@/ui/Link";
import { Loaded } from "@/ui/states";
import { Person } from "@/values/Person";
import { ProjectName } from "@/values/Project";
import { Time } from "@/values/Time";
import { costOf, TotalValue, tokensOf } from "@/values/usage";
import type { Measure } from "./measures";
import { HeaviestQuery } from "./query";

type Row = ResultOf<typeof HeaviestQuery>["conversations"]["nodes"][number];

const COLUMNS: Column<Row>[] = [
  { header: "Conversation", cell: (row) => <RowLink to={`/conversations/${row.id}`}>{titleOf(row)}</RowLink> },
  { header: "Project", width: 9, hideBelow: "md", cell: (row) => <ProjectName name={row.project} /> },
  { header: "User", width: 12, hideBelow: "md", cell: (row) => <Person {...row} /> },
  { header: "Last activity", width: 9.25, hideBelow: "sm", cell: (row) => <Time at={row.lastActivityAt} /> },
  { header: "Tokens", width: 6.5, numeric: true, cell: (row) => <TotalValue {...tokensOf(row.counts)} /> },
  { header: "Cost", width: 7.5, numeric: true, cell: (row) => <TotalValue {...costOf(row.counts)} /> },
];

/** The conversations that the page's figures are made of. */
export function Heaviest({ list, measure: { sort, label } }: { list: List<ConversationFilter>; measure: Measure }) {
  const keyed = { ...list, values: { ...list.values, sort } };
  const query = useViewQuery(keyed, HeaviestQuery, () => ({ filter: list.filter(), sort }));
  return (
    <Card
      title={`Conversations by ${label.toLowerCase()}`}
      detail={list.values.model ? "those that last used this model, with all of their usage" : "within the time range"}
      actions={
        <Link to={href("/analysis/conversations", { ...list.range, ...list.values, sort })} className={buttonStyle()}>
          All conversations
        </Link>
      }
    >
      <Loaded query={query}>
        {({ conversations }) => (
          <DataTable
            dense
            label="Conversations"
            columns={COLUMNS}
            rows={conversations.nodes.filter(({ counts }) => counts.tokens)}
          />
        )}
      </Loaded>
    </Card>
  );
}
