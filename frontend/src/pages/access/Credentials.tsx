import type { TadaDocumentNode } from "gql.tada";
import { KeyRound, Plus } from "lucide-react";
import { useState } from "react";
import { graphql, type ResultOf, type Schema } from "@/api/graphql";
import { humanise } from "@/lib/format";
import { yearStyle, ZONE } from "@/lib/time";
import { AddressNotices } from "@/list/AddressNotices";
import { FILTERS } from "@/list/controls";
import { FilterBar } from "@/list/FilterBar";
import { ListCard } from "@/list/ListCard";
import { useList, useListQuery } from "@/list/useList";
import { Badge, type Tone } from "@/ui/Badge";
import { Button } from "@/ui/Button";
import type { Column } from "@/ui/DataTable";
import { Page } from "@/ui/Page";
import { Empty } from "@/ui/states";
import { Time } from "@/values/Time";
import { IssueDialog, type Issuing } from "./IssueDialog";
import { RevokeDialog } from "./RevokeDialog";

export const CredentialPage = graphql(`
  fragment CredentialPage on TokenConnection {
    nodes { id user label role issuedBy createdAt lastUsedAt expiresAt renewalDays status }
    pageInfo { hasNextPage endCursor }
  }
`);

type Rows = ResultOf<typeof CredentialPage>;
type Credential = Rows["nodes"][number];

const STATUSES: Record<Schema<"TokenStatus">, { tone: Tone; children: string }> = {
  ACTIVE: { tone: "good", children: "Active" },
  EXPIRING: { tone: "warn", children: "Expires soon" },
  UNUSED: { tone: "accent", children: "Invited" },
  EXPIRED: { tone: "neutral", children: "Expired" },
  REVOKED: { tone: "bad", children: "Revoked" },
};

const dated = (at: string) => <Time at={at} style={yearStyle} />;
const named = (text: string | null, style = "") =>
  text && <span className={`whitespace-normal wrap-anywhere ${style}`}>{text}</span>;

const columnsWith = (label: string, verb: string, revoke: (row: Credential) => void): Column<Credential>[] => [
  { header: "User", cell: (row) => named(row.user, "font-medium") },
  { header: label, cell: (row) => named(row.label) },
  { header: "Role", width: 5.25, cell: (row) => humanise(row.role) },
  { header: "Status", width: 6.75, cell: (row) => <Badge {...STATUSES[row.status]} hint={`Id: ${row.id}`} /> },
  {
    header: "Last used",
    width: 9.25,
    cell: (row) => (row.lastUsedAt ? dated(row.lastUsedAt) : named("None recorded", "text-muted")),
  },
  { header: "Issued by", width: 7, hideBelow: "lg", cell: (row) => named(row.issuedBy) },
  { header: "Issued", width: 9.25, hideBelow: "md", cell: (row) => dated(row.createdAt) },
  {
    header: "Expires",
    width: 9.25,
    hideBelow: "md",
    cell: (row) =>
      row.renewalDays && row.status === "ACTIVE"
        ? named(`${row.renewalDays} days after last use`)
        : dated(row.expiresAt),
  },
  {
    header: "Action",
    width: 5,
    numeric: true,
    cell: (row) =>
      row.status === "REVOKED" || row.status === "EXPIRED" ? null : (
        <button type="button" className="link" onClick={() => revoke(row)}>
          {verb}
        </button>
      ),
  },
];

type Props = {
  title: string;
  summary: string;
  document: TadaDocumentNode<{ page: Rows }, { user?: string | null; after?: string | null }>;
  labelHeader: string;
  issuing: Issuing;
  ending: { verb: string; noun: string; effect: (row: Credential) => string };
};

/** A list of tokens or of sign-ins, with the ways to add and to end one. */
export function Credentials({ title, summary, document, labelHeader, issuing, ending }: Props) {
  const list = useList<{ user?: string }>([FILTERS.user]);
  const query = useListQuery(list, document, (data) => data.page, list.values);
  const [dialog, setDialog] = useState<"new" | Credential>();
  const handlers = { onChange: () => void query.refetch(), onClose: () => setDialog(undefined) };
  return (
    <Page
      title={title}
      summary={`${summary} Times are in ${ZONE}.`}
      actions={
        <Button variant="primary" onClick={() => setDialog("new")}>
          <Plus />
          New {issuing.noun.toLowerCase()}
        </Button>
      }
    >
      <FilterBar specs={list.specs} values={list.values} onChange={list.change} />
      <AddressNotices list={list} />
      <ListCard
        label={title}
        query={query}
        columns={columnsWith(labelHeader, ending.verb, setDialog)}
        empty={<Empty icon={KeyRound} title={`No ${title.toLowerCase()}`} />}
      />
      {dialog === "new" ? (
        <IssueDialog kind={issuing} {...handlers} />
      ) : (
        dialog && <RevokeDialog {...ending} id={dialog.id} effect={ending.effect(dialog)} {...handlers} />
      )}
    </Page>
  );
}
