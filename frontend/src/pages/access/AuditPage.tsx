import { ScrollText } from "lucide-react";
import { graphql, type ResultOf } from "@/api/graphql";
import { ZONE } from "@/lib/time";
import { AddressNotices } from "@/list/AddressNotices";
import { ListCard } from "@/list/ListCard";
import { useList, useListQuery } from "@/list/useList";
import { Badge } from "@/ui/Badge";
import type { Column } from "@/ui/DataTable";
import { Page } from "@/ui/Page";
import { Empty } from "@/ui/states";
import { Time } from "@/values/Time";

const AuditQuery = graphql(`
  query AuditEvents($after: String) {
    auditEvents(after: $after) { nodes { id createdAt actor action detail } pageInfo { hasNextPage endCursor } }
  }
`);

const COLUMNS: Column<ResultOf<typeof AuditQuery>["auditEvents"]["nodes"][number]>[] = [
  { header: "Time", width: 9.25, cell: (event) => <Time at={event.createdAt} /> },
  { header: "Who", width: 11, cell: (event) => <span className="whitespace-normal wrap-anywhere">{event.actor}</span> },
  { header: "Action", width: 9.5, cell: (event) => <Badge>{event.action}</Badge> },
  { header: "Detail", cell: (event) => <span className="whitespace-normal wrap-anywhere">{event.detail}</span> },
];

export function Component() {
  const list = useList([]);
  const query = useListQuery(list, AuditQuery, (data) => data.auditEvents);
  return (
    <Page title="Audit trail" summary={`Tokens, sign-ins, reviews, exports and erasures. Times are in ${ZONE}.`}>
      <AddressNotices list={list} />
      <ListCard
        label="Audit trail"
        query={query}
        columns={COLUMNS}
        empty={<Empty icon={ScrollText} title="Nothing has been audited yet" />}
      />
    </Page>
  );
}
