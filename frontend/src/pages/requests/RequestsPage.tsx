import { graphql, type ResultOf, type Schema } from "@/api/graphql";
import { humanise } from "@/lib/format";
import { FILTERS, secondary } from "@/list/controls";
import type { FilterSpec } from "@/list/filters";
import { ListCard } from "@/list/ListCard";
import { ListPage } from "@/list/ListPage";
import { NoRows } from "@/list/NoRows";
import { useList, useListQuery } from "@/list/useList";
import { Badge } from "@/ui/Badge";
import { type Column, RowLink } from "@/ui/DataTable";
import { Link } from "@/ui/Link";
import { Count, Duration, Microdollars, Tokens } from "@/values/amounts";
import { SecretsBadge } from "@/values/badges";
import { PROVIDERS } from "@/values/labels";
import { PersonCell } from "@/values/Person";
import { Time } from "@/values/Time";
import { RequestStatus, STATUSES } from "./status";

const RequestsQuery = graphql(`
  query Requests($filter: RequestFilter, $after: String) {
    requests(filter: $filter, after: $after) {
      nodes {
        id createdAt user client model prompt purpose status httpStatus toolCallCount secretCount
        inputTokens cacheReadTokens cacheWriteTokens outputTokens costMicrodollars latencyMs
      }
      pageInfo { hasNextPage endCursor }
    }
  }
`);

type Filter = Schema<"RequestFilter">;
type Request = ResultOf<typeof RequestsQuery>["requests"]["nodes"][number];

const CONTROLS: FilterSpec<keyof Filter>[] = [
  FILTERS.user,
  FILTERS.session,
  FILTERS.model,
  { name: "provider", label: "Provider", kind: "choice", options: PROVIDERS },
  { name: "status", label: "Status", kind: "choice", options: STATUSES },
  FILTERS.failed,
  ...secondary<keyof Filter>(FILTERS.client, { name: "traceId", label: "Trace id", kind: "text" }),
  FILTERS.conversation,
];

function totalTokens({ inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens }: Request): number | null {
  const parts = [inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens].filter((part) => part !== null);
  return parts.length ? parts.reduce((sum, part) => sum + part) : null;
}

const COLUMNS: Column<Request>[] = [
  { header: "Time", width: 9.25, hideBelow: "sm", cell: (request) => <Time at={request.createdAt} /> },
  {
    header: "Model and prompt",
    cell: ({ id, model, prompt, purpose, secretCount }) => (
      <div className="flex items-center gap-2">
        <span className="flex-1 truncate">
          <RowLink to={`/requests/${id}`}>{model ?? "(no model)"}</RowLink>
          <span className="ml-2 text-muted">{prompt}</span>
        </span>
        {purpose !== "TURN" && <Badge>{humanise(purpose)}</Badge>}
        {secretCount > 0 && <SecretsBadge count={secretCount} />}
      </div>
    ),
  },
  { header: "User", width: 7.5, hideBelow: "md", cell: (request) => <PersonCell {...request} /> },
  { header: "Status", width: 7, cell: (request) => <RequestStatus {...request} /> },
  { header: "Tool calls", width: 5.25, numeric: true, cell: (request) => <Count value={request.toolCallCount} /> },
  {
    header: "Tokens",
    width: 4.75,
    numeric: true,
    hideBelow: "md",
    cell: (request) => <Tokens value={totalTokens(request)} />,
  },
  {
    header: "Cost",
    width: 5.25,
    numeric: true,
    hideBelow: "md",
    cell: (request) => <Microdollars value={request.costMicrodollars} />,
  },
  {
    header: "Latency",
    width: 5.5,
    numeric: true,
    hideBelow: "lg",
    cell: (request) => <Duration value={request.latencyMs} />,
  },
];

export function Component() {
  const list = useList<Filter>(CONTROLS);
  const query = useListQuery(list, RequestsQuery, (data) => data.requests);
  return (
    <ListPage
      title="Requests"
      summary="What clients sent to model providers through the gateway."
      list={list}
      exportAs="requests"
    >
      <ListCard
        label="Requests"
        query={query}
        columns={COLUMNS}
        empty={
          <NoRows list={list} noun="requests">
            Requests are seen only when a client uses the gateway.
            <Link to="/connect" className="link">
              Connect a client
            </Link>
          </NoRows>
        }
      />
    </ListPage>
  );
}
