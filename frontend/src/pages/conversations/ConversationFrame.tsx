import type { ReactNode } from "react";
import { graphql, type ResultOf } from "@/api/graphql";
import { href } from "@/lib/url";
import { EvidenceButton } from "@/pages/integrity/EvidenceButton";
import { buttonStyle } from "@/ui/Button";
import { CARD, Fact, Facts } from "@/ui/Card";
import { Link } from "@/ui/Link";
import { Page } from "@/ui/Page";
import { Notice } from "@/ui/states";
import { Count, Duration } from "@/values/amounts";
import { type Counted, CountLink } from "@/values/counts";
import { Byline } from "@/values/Person";
import { PlaceLine } from "@/values/Place";
import { costOf, TotalValue, tokensOf } from "@/values/usage";
import { ConversationFlags, ConversationLine, durationOf, titleOf } from "./list";

export const FrameFields = graphql(
  "fragment FrameFields on Conversation { ...ConversationLine spawnedBy { id } subAgentSessions { id title sessionId } }",
  [ConversationLine],
);

type Props = {
  conversation: ResultOf<typeof FrameFields>;
  parent: { label: string; to: string };
  /** The other way to look at it. */
  other: { label: string; to: string };
  children: ReactNode;
};

/** The heading that a conversation and its trace share. */
export function ConversationFrame({ conversation, parent, other, children }: Props) {
  const { id, counts, spawnedBy } = conversation;
  return (
    <Page
      title={titleOf(conversation)}
      parent={parent}
      badges={<ConversationFlags counts={counts} />}
      summary={
        <>
          <Byline at={conversation.startedAt} user={conversation.user} client={conversation.client} />
          <PlaceLine {...conversation} />
        </>
      }
      actions={
        <>
          <EvidenceButton conversationId={id} />
          <Link to={`${other.to}/${id}`} className={buttonStyle()}>
            {other.label}
          </Link>
        </>
      }
    >
      {spawnedBy && (
        <Notice tone="accent">
          This is a sub-agent's session. <Link to={`/tool-calls/${spawnedBy.id}`}>See the call that started it.</Link>
        </Notice>
      )}
      {children}
    </Page>
  );
}

/** `path` is where the pages of its sub-agents' sessions are. */
export function ConversationCounts({ conversation, path }: Pick<Props, "conversation"> & { path: string }) {
  const { id, counts, subAgentSessions } = conversation;
  const within = { conversationId: id };
  const calls = (label: string, value: number, counted: Counted) => (
    <Fact label={label}>
      <CountLink value={value} counted={counted} within={within} />
    </Fact>
  );
  const requests = (label: string, value: number, failedOnly: boolean) =>
    value > 0 && (
      <Fact label={label}>
        <Link to={href("/requests", { ...within, failedOnly })} className="link min-w-6">
          <Count value={value} />
        </Link>
      </Fact>
    );
  return (
    <section aria-label="Counts" className={CARD}>
      <Facts className="gap-x-3 sm:grid-cols-[repeat(auto-fit,minmax(4.75rem,1fr))]">
        {calls("Tool calls", counts.calls, "CALLS")}
        {counts.requests > 0 && calls("Intents", counts.toolCalls, "TOOL_CALLS")}
        {calls("Commands", counts.commands, "COMMANDS")}
        {calls("File changes", counts.fileChanges, "FILE_CHANGES")}
        {calls("Executed", counts.executed, "EXECUTED")}
        {counts.runUnknown > 0 && calls("May have run", counts.runUnknown, "RUN_UNKNOWN")}
        {counts.notRun > 0 && calls("Not run", counts.notRun, "NOT_RUN")}
        {counts.unjudged > 0 && calls("Unjudged", counts.unjudged, "UNJUDGED")}
        {calls("Failed calls", counts.failed, "FAILED")}
        {calls("Files and cards", counts.artifacts, "ARTIFACTS")}
        {requests("Requests", counts.requests, false)}
        {requests("Failed requests", counts.failedRequests, true)}
        {(counts.requests > 0 || counts.tokens > 0) && (
          <Fact label="Tokens">
            <TotalValue {...tokensOf(counts)} explained />
          </Fact>
        )}
        <Fact label="Cost">
          <TotalValue {...costOf(counts)} explained={counts.requests > 0 || counts.tokens > 0} />
        </Fact>
        <Fact label="Duration">
          <Duration value={durationOf(conversation)} />
        </Fact>
        {subAgentSessions.length > 0 && (
          <Fact label="Left out of these counts: sub-agents with sessions of their own" wide>
            {subAgentSessions.map((session) => (
              <Link key={session.id} to={`${path}/${session.id}`} className="link mr-3 max-w-64 truncate leading-6">
                {titleOf(session)}
              </Link>
            ))}
          </Fact>
        )}
      </Facts>
    </section>
  );
}
