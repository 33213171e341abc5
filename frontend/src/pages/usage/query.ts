import { graphql, type ResultOf } from "@/api/graphql";
import { UsageFields } from "@/values/usage";

const UsageLine = graphql(`
  fragment UsageLine on Usage {
    key requests tokens inputTokens outputTokens cacheReadTokens cacheWriteTokens
    costMicrodollars unpricedRequests unmeteredRequests
  }
`);

export type Usage = ResultOf<typeof UsageLine>;

export const UsageQuery = graphql(
  `query Usage($since: DateTime, $until: DateTime, $project: String, $user: String, $model: String, $client: String,
               $timeZone: String!, $splitBy: UsageBy!) {
    days: usage(by: DAY, splitBy: $splitBy, timeZone: $timeZone,
                since: $since, until: $until, project: $project, user: $user, model: $model, client: $client) {
      key parts { key tokens costMicrodollars }
    }
    project: usage(by: PROJECT, since: $since, until: $until, project: $project, user: $user, model: $model, client: $client) { ...UsageLine }
    model: usage(by: MODEL, since: $since, until: $until, project: $project, user: $user, model: $model, client: $client) { ...UsageLine }
    user: usage(by: USER, since: $since, until: $until, project: $project, user: $user, model: $model, client: $client) { ...UsageLine }
    client: usage(by: CLIENT, since: $since, until: $until, project: $project, user: $user, model: $model, client: $client) { ...UsageLine }
  }`,
  [UsageLine],
);

export type Day = ResultOf<typeof UsageQuery>["days"][number];

export const EarlierUsageQuery = graphql(
  `query EarlierUsage($since: DateTime, $until: DateTime, $project: String, $user: String, $model: String, $client: String) {
    usage(by: CLIENT, since: $since, until: $until, project: $project, user: $user, model: $model, client: $client) { ...UsageLine }
  }`,
  [UsageLine],
);

export const RecentUsageQuery = graphql(
  "query RecentUsage($since: DateTime) { usage(by: CLIENT, since: $since) { key } }",
);

export const HeaviestQuery = graphql(
  `query HeaviestConversations($filter: ConversationFilter, $sort: ConversationSort!) {
    conversations(filter: $filter, sort: $sort, first: 8) {
      nodes { id title sessionId user client project lastActivityAt counts { ...UsageFields calls } }
    }
  }`,
  [UsageFields],
);
