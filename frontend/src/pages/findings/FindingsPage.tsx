import { Search } from "lucide-react";
import { useState } from "react";
import { useSearchParams } from "react-router";
import { graphql, type ResultOf, type Schema } from "@/api/graphql";
import { formatCount } from "@/lib/format";
import { FILTERS } from "@/list/controls";
import type { FilterSpec } from "@/list/filters";
import { ListCard } from "@/list/ListCard";
import { ListPage } from "@/list/ListPage";
import { NoRows } from "@/list/NoRows";
import { type List, useList, useListQuery } from "@/list/useList";
import { Button } from "@/ui/Button";
import { type Column, RowLink } from "@/ui/DataTable";
import { Segments } from "@/ui/Segments";
import { SeverityBadge } from "@/values/badges";
import { VANTAGES } from "@/values/labels";
import { Time } from "@/values/Time";
import { LookUpDialog } from "./LookUpDialog";
import { type Place, PlaceFields, placeLink, ReachBadge, Where } from "./place";

const SecretsQuery = graphql(
  `query Secrets($filter: FindingFilter, $after: String) {
    secrets(filter: $filter, after: $after) {
      nodes {
        fingerprint rule lastSeenAt
        latest { ...PlaceFields }
        spread { users count countIsCapped reachedProvider explanation }
      }
      pageInfo { hasNextPage endCursor }
    }
  }`,
  [PlaceFields],
);

const FindingsQuery = graphql(
  `query Findings($filter: FindingFilter, $after: String) {
    findings(filter: $filter, after: $after) { nodes { ...PlaceFields } pageInfo { hasNextPage endCursor } }
  }`,
  [PlaceFields],
);

type Filter = Schema<"FindingFilter">;

const SUBJECTS = {
  input: "Input",
  result: "Result",
  prompt: "Prompt",
  reply: "Reply",
  notice: "Client's notice",
  request: "Request",
  response: "Response",
};
const CONTROLS: FilterSpec<keyof Filter>[] = [
  FILTERS.user,
  { name: "rule", label: "Rule", kind: "text", suggest: "RULE" },
  { name: "subject", label: "In", kind: "choice", options: SUBJECTS },
  { name: "vantage", label: "Seen at", kind: "choice", options: VANTAGES },
];
const UNGROUPED_CONTROLS: FilterSpec<keyof Filter>[] = [
  ...CONTROLS,
  { name: "severity", label: "Severity", kind: "choice", options: { high: "High", medium: "Medium", low: "Low" } },
  { name: "scanner", label: "Scanner", kind: "text", suggest: "SCANNER" },
  { name: "fingerprint", label: "Secret", kind: "linked" },
];

export function Component() {
  const grouped = useSearchParams()[0].get("view") !== "all";
  const list = useList<Filter>(grouped ? CONTROLS : UNGROUPED_CONTROLS);
  const [lookingUp, setLookingUp] = useState(false);
  return (
    <ListPage
      title="Findings"
      summary="What the scanners found. Redacted here does not mean contained."
      list={list}
      exportAs={grouped ? "secrets" : "findings"}
      actions={
        <Button onClick={() => setLookingUp(true)}>
          <Search className="text-muted" />
          Look up a key
        </Button>
      }
      view={
        <Segments
          label="View"
          options={{ secrets: "By secret", all: "All findings" }}
          value={grouped ? "secrets" : "all"}
          onChange={(view) => list.change({ view })}
        />
      }
    >
      {grouped ? <Secrets list={list} /> : <AllFindings list={list} />}
      {lookingUp && <LookUpDialog onClose={() => setLookingUp(false)} />}
    </ListPage>
  );
}

const SECRET_COLUMNS: Column<ResultOf<typeof SecretsQuery>["secrets"]["nodes"][number]>[] = [
  { header: "Last seen", width: 9.25, hideBelow: "sm", cell: (secret) => <Time at={secret.lastSeenAt} /> },
  {
    header: "Secret",
    cell: ({ fingerprint, rule }) => (
      <RowLink to={`/findings/${fingerprint}`}>
        {rule} <span className="code font-normal text-muted">{fingerprint.slice(0, 8)}</span>
      </RowLink>
    ),
  },
  { header: "Last seen in", hideBelow: "sm", cell: (secret) => <Where place={secret.latest} /> },
  { header: "Users", width: 11, hideBelow: "md", cell: ({ spread }) => spread?.users.join(", ") },
  {
    header: "Places",
    width: 5,
    numeric: true,
    hideBelow: "md",
    cell: ({ spread }) => spread && `${formatCount(spread.count)}${spread.countIsCapped ? "+" : ""}`,
  },
  { header: "Exposure", width: 13.25, cell: ({ spread }) => spread && <ReachBadge {...spread} /> },
];

function Secrets({ list }: { list: List<Filter> }) {
  const query = useListQuery(list, SecretsQuery, (data) => data.secrets);
  return (
    <ListCard label="Secrets" query={query} columns={SECRET_COLUMNS} empty={<NoRows list={list} noun="secrets" />} />
  );
}

const FINDING_COLUMNS: Column<Place>[] = [
  { header: "Time", width: 9.25, hideBelow: "sm", cell: (place) => <Time at={place.createdAt} /> },
  { header: "Severity", width: 5.5, cell: (place) => <SeverityBadge severity={place.severity} /> },
  {
    header: "Rule",
    cell: (place) => {
      const to = place.fingerprint ? `/findings/${place.fingerprint}` : placeLink(place);
      return to ? <RowLink to={to}>{place.rule}</RowLink> : place.rule;
    },
  },
  { header: "Scanner", width: 8, hideBelow: "lg", cell: (place) => place.scanner },
  { header: "Where", cell: (place) => <Where place={place} /> },
  { header: "At", hideBelow: "md", cell: (place) => <span className="code text-muted">{place.pointer}</span> },
  { header: "User", width: 8, hideBelow: "md", cell: (place) => place.user },
  { header: "Redacted", width: 6, hideBelow: "lg", cell: (place) => (place.redacted ? "Yes" : "No") },
];

function AllFindings({ list }: { list: List<Filter> }) {
  const query = useListQuery(list, FindingsQuery, (data) => data.findings);
  return (
    <ListCard label="Findings" query={query} columns={FINDING_COLUMNS} empty={<NoRows list={list} noun="findings" />} />
  );
}
