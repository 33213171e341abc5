import type { ReactNode } from "react";
import { graphql, type ResultOf, type Schema } from "@/api/graphql";
import { FILTERS, secondary } from "@/list/controls";
import type { FilterSpec } from "@/list/filters";
import { ListCard } from "@/list/ListCard";
import { NoRows } from "@/list/NoRows";
import { sortingOf } from "@/list/sorting";
import { type List, useListQuery } from "@/list/useList";
import { Badge } from "@/ui/Badge";
import { type Column, RowLink } from "@/ui/DataTable";
import { Count, Duration, Microdollars, Tokens } from "@/values/amounts";
import { BypassedBadge } from "@/values/badges";
import { type Counted, CountLink } from "@/values/counts";
import { Person } from "@/values/Person";
import { Time } from "@/values/Time";

export const ConversationLine = graphql(`
  fragment ConversationLine on Conversation {
    id title user client model sessionId startedAt lastActivityAt durationMs
    counts {
      toolCalls executed artifacts files cards bypassed withSecrets denied errors turns tokens costMicrodollars activeMs requests
    }
  }
`);

export type Conversation = ResultOf<typeof ConversationLine>;
export type ConversationFilter = Schema<"ConversationFilter">;

const ConversationsQuery = graphql(
  `query Conversations($filter: ConversationFilter, $after: String, $sort: ConversationSort! = LAST_ACTIVITY, $ascending: Boolean! = false) {
    conversations(filter: $filter, after: $after, sort: $sort, ascending: $ascending) {
      nodes { ...ConversationLine }
      pageInfo { hasNextPage endCursor }
    }
  }`,
  [ConversationLine],
);

export const CONVERSATION_CONTROLS: FilterSpec<keyof ConversationFilter>[] = [
  { name: "search", label: "Search titles", kind: "search" },
  FILTERS.user,
  FILTERS.client,
  FILTERS.skill,
  { name: "withErrors", label: "With errors", kind: "flag" },
  { name: "withDenials", label: "With denials", kind: "flag" },
  ...secondary<keyof ConversationFilter>(FILTERS.session, { name: "model", label: "Model", kind: "text" }),
];

export const titleOf = ({ title, sessionId }: Pick<Conversation, "title" | "sessionId">) =>
  title || (sessionId ? `Session ${sessionId}` : "Untitled");

export function ConversationFlags({ counts }: Pick<Conversation, "counts">) {
  return (
    <>
      {counts.bypassed > 0 && <BypassedBadge />}
      {counts.withSecrets > 0 && <Badge tone="bad">Secrets</Badge>}
      {counts.denied > 0 && <Badge tone="warn">Denials</Badge>}
    </>
  );
}

export const titleColumn = (path: string, header: string): Column<Conversation> => ({
  header,
  cell: (conversation) => (
    <>
      <div className="flex items-center gap-1">
        <RowLink to={`${path}/${conversation.id}`} className="mr-1 truncate">
          {titleOf(conversation)}
        </RowLink>
        <span className="flex gap-1 @max-xl:hidden">
          <ConversationFlags {...conversation} />
        </span>
      </div>
      <div className="truncate text-xs text-muted">
        <Person {...conversation} />
        {conversation.model && ` · ${conversation.model}`}
      </div>
    </>
  ),
});

type Layout = Pick<Column<Conversation>, "width" | "hideBelow" | "sort">;

const figure = (
  header: string,
  layout: Layout,
  cell: (conversation: Conversation) => ReactNode,
): Column<Conversation> => ({ header, numeric: true, cell, ...layout });

const count = (header: string, name: keyof Conversation["counts"], counted: Counted, layout: Layout) =>
  figure(header, layout, ({ id, counts }) => (
    <CountLink value={counts[name]} counted={counted} within={{ conversationId: id }} />
  ));

/** Tokens, cost and model time are known only where the gateway saw a request. */
export const viaGateway = ({ counts }: Conversation, name: keyof Conversation["counts"]) =>
  counts.requests ? counts[name] : null;

export const COLUMNS = {
  started: {
    header: "Started",
    sort: "STARTED",
    width: 9.25,
    hideBelow: "sm",
    cell: (row) => <Time at={row.startedAt} />,
  },
  lastActivity: {
    header: "Last activity",
    sort: "LAST_ACTIVITY",
    width: 9.25,
    hideBelow: "sm",
    cell: (row) => <Time at={row.lastActivityAt} />,
  },
  turns: figure("Turns", { sort: "TURNS", width: 4.5, hideBelow: "lg" }, (row) => (
    <Count value={viaGateway(row, "turns")} />
  )),
  toolCalls: count("Tool calls", "toolCalls", "TOOL_CALLS", { sort: "TOOL_CALLS", width: 5.75, hideBelow: "sm" }),
  executed: count("Executed", "executed", "EXECUTED", { sort: "EXECUTED", width: 5.75 }),
  artifacts: count("Artifacts", "artifacts", "ARTIFACTS", { sort: "ARTIFACTS", width: 5.25, hideBelow: "sm" }),
  files: count("Files", "files", "FILES", { width: 3.5, hideBelow: "md" }),
  cards: count("Cards", "cards", "CARDS", { width: 3.75, hideBelow: "md" }),
  errors: figure("Errors", { sort: "ERRORS", width: 4.5, hideBelow: "md" }, (row) => (
    <Count value={row.counts.errors} />
  )),
  tokens: figure("Tokens", { sort: "TOKENS", width: 5, hideBelow: "md" }, (row) => (
    <Tokens value={viaGateway(row, "tokens")} />
  )),
  cost: figure("Cost", { sort: "COST", width: 5, hideBelow: "md" }, (row) => (
    <Microdollars value={viaGateway(row, "costMicrodollars")} />
  )),
  activeTime: figure("Model time", { sort: "ACTIVE_TIME", width: 6.5, hideBelow: "lg" }, (row) => (
    <Duration value={viaGateway(row, "activeMs")} />
  )),
  duration: figure("Duration", { sort: "DURATION", width: 5.75, hideBelow: "md" }, (row) => (
    <Duration value={row.durationMs} />
  )),
} satisfies Record<string, Column<Conversation>>;

type Props = {
  label: string;
  list: List<ConversationFilter>;
  columns: Column<Conversation>[];
  sort: Schema<"ConversationSort">;
};

/** Conversations, Traces and Analysis are three views of one list. */
export function ConversationTable({ label, list, columns, sort }: Props) {
  const sorting = sortingOf(list, columns, sort);
  const query = useListQuery(list, ConversationsQuery, (data) => data.conversations, {
    sort: sorting.key,
    ascending: sorting.ascending,
  });
  return (
    <ListCard
      label={label}
      query={query}
      columns={columns}
      sorting={sorting}
      empty={<NoRows list={list} noun={label.toLowerCase()} />}
    />
  );
}
