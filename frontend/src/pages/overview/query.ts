import { graphql, type ResultOf } from "@/api/graphql";
import { CallLine } from "@/values/call";
import { UsageFields } from "@/values/usage";

const Watched = graphql(`
  fragment Watched on Counts {
    ran notRun runUnknown unjudged bypassed withSecrets inferred overflowed risky fileChanges hostCalls costMicrodollars
  }
`);

const Part = graphql(
  "fragment Part on Breakdown { name counts { calls risky withSecrets fileChanges commands ...UsageFields } }",
  [UsageFields],
);

const Alarming = graphql("fragment Alarming on ToolCall { ...CallLine conversationId prompt { excerpt } }", [CallLine]);

export const OverviewQuery = graphql(
  `query Overview($since: DateTime, $until: DateTime, $project: String, $timeZone: String!) {
    overview(since: $since, until: $until, project: $project, timeZone: $timeZone) {
      since until
      counts { ...Watched calls commands failed denied toolCalls judged requests ...UsageFields }
      buckets { start end counts { ...Watched } }
      filesChanged { count isCapped } hosts { count isCapped } newHosts { count isCapped }
      sentAfterSecret { count }
      risks { name calls }
      projects { ...Part }
      users { ...Part }
      topTools { name calls }
    }
    secrets(filter: { since: $since, until: $until, project: $project }, first: 12) {
      nodes { fingerprint rule lastSeenAt spread { reachedProvider } latest { user subject call { id tool inputSummary project } } }
    }
    leaks: toolCalls(filter: { since: $since, until: $until, project: $project, sentAfterSecret: true }, first: 3) {
      nodes { ...Alarming }
    }
    risky: toolCalls(filter: { since: $since, until: $until, project: $project, counted: RISKY }, first: 30) {
      nodes { ...Alarming }
    }
    bypasses: toolCalls(filter: { since: $since, until: $until, project: $project, counted: BYPASSED }, first: 5) {
      nodes { ...Alarming }
    }
    conversations(filter: { since: $since, until: $until, project: $project, hideEmpty: true }, first: 8) {
      nodes { id title sessionId project lastActivityAt }
    }
    changedFiles(since: $since, project: $project, first: 8) { nodes { project path lastChangedAt } }
    newHosts: targets(kind: HOST, firstSeenSince: $since, project: $project, sort: FIRST_SEEN, first: 8) {
      nodes { kind name firstSeenAt }
    }
    newPackages: targets(kind: PACKAGE, firstSeenSince: $since, project: $project, sort: FIRST_SEEN, first: 8) {
      nodes { kind name firstSeenAt }
    }
    gemini: requests(filter: { since: $since, until: $until, project: $project, provider: "gemini" }, first: 1) { nodes { id } }
    vertex: requests(filter: { since: $since, until: $until, project: $project, provider: "vertex" }, first: 1) { nodes { id } }
  }`,
  [Watched, Part, Alarming, UsageFields],
);

export const ExtentQuery = graphql(`
  query Extent($weekAgo: DateTime!) {
    toolCalls(first: 1) { nodes { createdAt } }
    requests(first: 1) { nodes { createdAt } }
    older: toolCalls(filter: { until: $weekAgo }, first: 1) { nodes { id } }
  }
`);

export type OverviewData = ResultOf<typeof OverviewQuery>;
export type Overview = OverviewData["overview"];
export type WatchedCount = keyof ResultOf<typeof Watched>;
