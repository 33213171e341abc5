import { graphql, type ResultOf } from "@/api/graphql";
import { UsageFields } from "@/values/usage";

const Watched = graphql(`
  fragment Watched on Counts { ran notRun runUnknown unjudged bypassed withSecrets denied failed inferred overflowed }
`);

export const OverviewQuery = graphql(
  `query Overview($since: DateTime, $until: DateTime, $timeZone: String!) {
    overview(since: $since, until: $until, timeZone: $timeZone) {
      since until
      counts { ...Watched calls toolCalls judged artifacts ...UsageFields }
      buckets { start end counts { ...Watched } }
      topTools { name calls }
      topUsers { name calls }
    }
    secrets(filter: { since: $since, until: $until }, first: 5) {
      nodes { fingerprint rule lastSeenAt spread { users reachedProvider } }
    }
    bypasses: toolCalls(filter: { since: $since, until: $until, counted: BYPASSED }, first: 5) {
      nodes { id createdAt tool user inputSummary }
    }
    gemini: requests(filter: { since: $since, until: $until, provider: "gemini" }, first: 1) { nodes { id } }
    vertex: requests(filter: { since: $since, until: $until, provider: "vertex" }, first: 1) { nodes { id } }
    anyCall: toolCalls(first: 1) { nodes { id } }
    anyRequest: requests(first: 1) { nodes { id } }
  }`,
  [Watched, UsageFields],
);

export const LatestQuery = graphql(
  "query Latest { toolCalls(first: 1) { nodes { createdAt } } requests(first: 1) { nodes { createdAt } } }",
);

export type OverviewData = ResultOf<typeof OverviewQuery>;
export type Overview = OverviewData["overview"];
export type WatchedCount = keyof ResultOf<typeof Watched>;
