import type { ReactNode } from "react";
import { graphql, type ResultOf, type Schema } from "@/api/graphql";
import { plural } from "@/lib/format";
import type { TimeRange } from "@/lib/time";
import { FILTERS, secondary } from "@/list/controls";
import type { FilterSpec } from "@/list/filters";
import { ListCard } from "@/list/ListCard";
import { NoRows } from "@/list/NoRows";
import { sortingOf } from "@/list/sorting";
import { type List, useListQuery } from "@/list/useList";
import { Badge } from "@/ui/Badge";
import { type Column, RowLink } from "@/ui/DataTable";
import { Count, Duration } from "@/values/amounts";
import { BypassedBadge } from "@/values/badges";
import { type Counted, CountLink } from "@/values/counts";
import { Person } from "@/values/Person";
import { ProjectName } from "@/values/Project";
import { Time } from "@/values/Time";
import { costOf, TotalValue, tokensOf, UsageFields } from "@/values/usage";

export const ConversationLine = graphql(
  `
  fragment ConversationLine on Conversation {
    id title user client model project branch sessionId startedAt lastActivityAt durationMs countsAreShare
    counts {
      ...UsageFields calls toolCalls executed notRun runUnknown artifacts files cards bypassed unjudged withSecrets denied
      failed failedRequests errors turns activeMs risky commands fileChanges
    }
  }
`,
  [UsageFields],
);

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
  { name: "search", label: "Search prompts and replies", kind: "search" },
  FILTERS.user,
  FILTERS.client,
  FILTERS.skill,
  { name: "withRisks", label: "With risks", kind: "flag" },
  { name: "withErrors", label: "With errors", kind: "flag" },
  { name: "withDenials", label: "Denied by policy", kind: "flag" },
  ...secondary<keyof ConversationFilter>(FILTERS.session, FILTERS.model),
];

/** The server keeps this much of a prompt as a title. */
const TITLE_LENGTH = 160;

export function titleOf({ title, sessionId }: Pick<Conversation, "title" | "sessionId">) {
  if (title) return [...title].length < TITLE_LENGTH ? title : `${[...title].slice(0, TITLE_LENGTH / 2).join("")}…`;
  return sessionId ? `Session ${sessionId}` : "Untitled";
}

/** A conversation as a list shows it: its counts are those of the list's time range. */
type Listed = Conversation & { range: TimeRange };

export function ConversationFlags({ counts }: Pick<Conversation, "counts">) {
  return (
    <>
      {counts.risky > 0 && <Badge tone="bad">{plural(counts.risky, "risky call")}</Badge>}
      {counts.bypassed > 0 && <BypassedBadge />}
      {counts.withSecrets > 0 && <Badge tone="bad">Secrets</Badge>}
      {counts.unjudged > 0 && <Badge tone="warn">Unjudged</Badge>}
      {counts.failedRequests > 0 && <Badge tone="bad">{plural(counts.failedRequests, "failed request")}</Badge>}
      {counts.denied > 0 && <Badge tone="warn">Denials</Badge>}
    </>
  );
}

export const titleColumn = (path: string, header: string): Column<Listed> => ({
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
        {conversation.countsAreShare && (
          <span title="It reaches outside the time range. Its counts here are of the range alone.">
            Partly in range ·{" "}
          </span>
        )}
        {conversation.project && (
          <>
            <span className="text-ink">
              <ProjectName name={conversation.project} />
            </span>{" "}
            ·{" "}
          </>
        )}
        <Person {...conversation} />
        {conversation.model && ` · ${conversation.model}`}
      </div>
    </>
  ),
});

type Layout = Pick<Column<Listed>, "width" | "hideBelow" | "sort">;

const figure = (header: string, layout: Layout, cell: (conversation: Listed) => ReactNode): Column<Listed> => ({
  header,
  numeric: true,
  cell,
  ...layout,
});

const count = (
  header: string,
  name: Exclude<keyof Conversation["counts"], "costMicrodollars">,
  counted: Counted,
  layout: Layout,
) =>
  figure(header, layout, ({ id, counts, range, countsAreShare }) => (
    <CountLink value={counts[name]} counted={counted} within={{ ...(countsAreShare && range), conversationId: id }} />
  ));

/** A single report is a moment, and says nothing of how long the session took. */
export const durationOf = (conversation: Conversation) => conversation.durationMs || null;

/** Failed calls open their list. The conversation's own page shows failed requests too. */
function Errors({ id, counts, range, countsAreShare }: Listed) {
  if (counts.failedRequests) return <Count value={counts.errors} />;
  return (
    <CountLink value={counts.failed} counted="FAILED" within={{ ...(countsAreShare && range), conversationId: id }} />
  );
}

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
    <Count value={row.counts.requests ? row.counts.turns : null} />
  )),
  toolCalls: count("Tool calls", "calls", "CALLS", { sort: "CALLS", width: 5.75, hideBelow: "sm" }),
  executed: count("Executed", "executed", "EXECUTED", { sort: "EXECUTED", width: 5.75 }),
  artifacts: count("Artifacts", "artifacts", "ARTIFACTS", { sort: "ARTIFACTS", width: 5.25, hideBelow: "sm" }),
  files: count("File results", "files", "FILES", { width: 5.5, hideBelow: "md" }),
  fileChanges: count("File changes", "fileChanges", "FILE_CHANGES", { width: 6.5, hideBelow: "md" }),
  cards: count("Cards", "cards", "CARDS", { width: 3.75, hideBelow: "md" }),
  errors: figure("Errors", { sort: "ERRORS", width: 4.5, hideBelow: "md" }, (row) => <Errors {...row} />),
  tokens: figure("Tokens", { sort: "TOKENS", width: 5.5, hideBelow: "md" }, (row) => (
    <TotalValue {...tokensOf(row.counts)} />
  )),
  cost: figure("Cost", { sort: "COST", width: 6, hideBelow: "md" }, (row) => <TotalValue {...costOf(row.counts)} />),
  activeTime: figure("Model time", { sort: "ACTIVE_TIME", width: 6.5, hideBelow: "lg" }, (row) => (
    <Duration value={row.counts.turns ? row.counts.activeMs : null} />
  )),
  duration: figure("Duration", { sort: "DURATION", width: 5.75, hideBelow: "md" }, (row) => (
    <Duration value={durationOf(row)} />
  )),
} satisfies Record<string, Column<Listed>>;

type Props = {
  label: string;
  list: List<ConversationFilter>;
  columns: Column<Listed>[];
  sort: Schema<"ConversationSort">;
};

/** Conversations, Traces and Analysis are three views of one list. */
export function ConversationTable({ label, list, columns, sort }: Props) {
  const sorting = sortingOf(list, sort);
  const query = useListQuery(
    list,
    ConversationsQuery,
    ({ conversations }) => ({
      ...conversations,
      nodes: conversations.nodes.map((row) => ({ ...row, range: list.range })),
    }),
    {
      sort: sorting.key,
      ascending: sorting.ascending,
    },
  );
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
