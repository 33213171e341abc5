import { KeyRound, Plus } from "lucide-react";
import { useState } from "react";
import { graphql, type ResultOf, type Schema } from "@/api/graphql";
import { humanise } from "@/lib/format";
import { yearStyle, ZONE } from "@/lib/time";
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
import { CreateTokenDialog, RevokeTokenDialog } from "./token-dialogs";

const TokensQuery = graphql(`
  query Tokens($user: String, $after: String) {
    tokens(user: $user, after: $after) {
      nodes { id user role issuedBy createdAt expiresAt status }
      pageInfo { hasNextPage endCursor }
    }
  }
`);

type Token = ResultOf<typeof TokensQuery>["tokens"]["nodes"][number];

const STATUSES: Record<Schema<"TokenStatus">, { tone: Tone; children: string }> = {
  ACTIVE: { tone: "good", children: "Active" },
  EXPIRING: { tone: "warn", children: "Expires soon" },
  EXPIRED: { tone: "neutral", children: "Expired" },
  REVOKED: { tone: "bad", children: "Revoked" },
};

const columnsWith = (revoke: (token: Token) => void): Column<Token>[] => [
  { header: "User", cell: (token) => <span className="font-medium">{token.user}</span> },
  { header: "Role", width: 6, hideBelow: "sm", cell: (token) => humanise(token.role) },
  { header: "Status", width: 7, cell: (token) => <Badge {...STATUSES[token.status]} /> },
  { header: "Id", width: 18, hideBelow: "lg", cell: (token) => <span className="code text-muted">{token.id}</span> },
  { header: "Issued by", hideBelow: "md", cell: (token) => token.issuedBy },
  { header: "Issued", width: 10, hideBelow: "md", cell: (token) => <Time at={token.createdAt} style={yearStyle} /> },
  { header: "Expires", width: 10, hideBelow: "sm", cell: (token) => <Time at={token.expiresAt} style={yearStyle} /> },
  {
    header: "Action",
    width: 6,
    numeric: true,
    cell: (token) =>
      token.status === "REVOKED" ? null : (
        <button type="button" className="link" onClick={() => revoke(token)}>
          Revoke
        </button>
      ),
  },
];

export function Component() {
  const list = useList<{ user?: string }>([FILTERS.user]);
  const query = useListQuery(list, TokensQuery, (data) => data.tokens, list.values);
  const [dialog, setDialog] = useState<"new" | Token>();
  const columns = columnsWith(setDialog);
  const close = () => {
    setDialog(undefined);
    query.refetch();
  };
  return (
    <Page
      title="Tokens"
      summary={`Who may record into this workspace, or read it. Times are in ${ZONE}.`}
      actions={
        <Button variant="primary" onClick={() => setDialog("new")}>
          <Plus />
          New token
        </Button>
      }
    >
      <FilterBar specs={list.specs} values={list.values} onChange={list.change} />
      <ListCard label="Tokens" query={query} columns={columns} empty={<Empty icon={KeyRound} title="No tokens" />} />
      {dialog === "new" ? (
        <CreateTokenDialog onClose={close} />
      ) : (
        dialog && <RevokeTokenDialog {...dialog} onClose={close} />
      )}
    </Page>
  );
}
