import { graphql } from "@/api/graphql";
import { Ranking } from "@/charts/Ranking";
import { ListPage } from "@/list/ListPage";
import { type List, useList, useViewQuery } from "@/list/useList";
import {
  COLUMNS,
  CONVERSATION_CONTROLS,
  type ConversationFilter,
  ConversationTable,
  titleColumn,
  titleOf,
} from "@/pages/conversations/list";
import { Card } from "@/ui/Card";
import { costOf, UsageFields } from "@/values/usage";
import { ArtifactRanking, RANKED } from "./ArtifactRanking";
import { CallRanking } from "./CallRanking";

const LeadersQuery = graphql(
  `
  query LeadingConversations($filter: ConversationFilter, $first: Int!) {
    byCost: conversations(filter: $filter, sort: COST, first: $first) { nodes { id title sessionId counts { ...UsageFields } } }
    byCalls: conversations(filter: $filter, sort: CALLS, first: $first) { nodes { id title sessionId counts { calls } } }
    byArtifacts: conversations(filter: $filter, sort: ARTIFACTS, first: $first) { nodes { id title sessionId counts { files cards } } }
  }
`,
  [UsageFields],
);

const { turns, toolCalls, executed, artifacts, files, cards, errors, tokens, cost, duration } = COLUMNS;
const SHOWN = [
  titleColumn("/conversations", "Conversation"),
  turns,
  toolCalls,
  executed,
  artifacts,
  files,
  cards,
  errors,
  tokens,
  cost,
  duration,
];

export function Component() {
  const chosen = useList<ConversationFilter>(CONVERSATION_CONTROLS);
  const list: List<ConversationFilter> = { ...chosen, filter: () => ({ ...chosen.filter(), hideEmpty: true }) };
  const leaders = useViewQuery(list, LeadersQuery, () => ({ filter: list.filter(), first: RANKED })).data;
  const isAnyCostKnown = !leaders || leaders.byCost.nodes.some((row) => row.counts.costMicrodollars);
  return (
    <ListPage
      title="Conversations analysis"
      summary="What each conversation cost and produced. Those that did nothing in the time range are left out."
      list={list}
      exportAs="conversations"
    >
      {leaders && leaders.byCost.nodes.length > 0 && (
        <div className="grid grid-cols-1 gap-4 lg:grid-cols-2">
          {isAnyCostKnown ? (
            <Card title="Highest cost" detail="at list prices">
              <Ranking
                series={[{ label: "Cost", tone: "accent" }]}
                ranks={leaders.byCost.nodes.map((row) => ({
                  label: titleOf(row),
                  to: `/conversations/${row.id}`,
                  values: [row.counts.costMicrodollars ?? 0],
                  figure: costOf(row.counts).figure,
                }))}
              />
            </Card>
          ) : (
            <CallRanking
              makers={leaders.byCalls.nodes.map((row) => ({
                label: titleOf(row),
                within: { ...list.range, conversationId: row.id },
                counts: row.counts,
              }))}
            />
          )}
          <ArtifactRanking
            makers={leaders.byArtifacts.nodes.map((row) => ({
              label: titleOf(row),
              within: { ...list.range, conversationId: row.id },
              counts: row.counts,
            }))}
          />
        </div>
      )}
      <ConversationTable label="Conversations" list={list} columns={SHOWN} sort={isAnyCostKnown ? "COST" : "CALLS"} />
    </ListPage>
  );
}
