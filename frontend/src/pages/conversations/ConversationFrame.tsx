import type { ReactNode } from "react";
import { Link } from "react-router";
import { href } from "@/lib/url";
import { buttonStyle } from "@/ui/Button";
import { CARD, Fact, Facts } from "@/ui/Card";
import { Page } from "@/ui/Page";
import { Count, Duration, Microdollars, Tokens } from "@/values/amounts";
import { CountLink } from "@/values/counts";
import { Byline } from "@/values/Person";
import { type Conversation, ConversationFlags, titleOf, viaGateway } from "./list";

type Props = {
  conversation: Conversation;
  parent: { label: string; to: string };
  /** The other way to look at it. */
  other: { label: string; to: string };
  children: ReactNode;
};

/** The heading and counts that a conversation and its trace share. */
export function ConversationFrame({ conversation, parent, other, children }: Props) {
  const { id, counts } = conversation;
  const within = { conversationId: id };
  return (
    <Page
      title={titleOf(conversation)}
      parent={parent}
      badges={<ConversationFlags counts={counts} />}
      summary={<Byline at={conversation.startedAt} user={conversation.user} client={conversation.client} />}
      actions={
        <Link to={`${other.to}/${id}`} className={buttonStyle()}>
          {other.label}
        </Link>
      }
    >
      <section aria-label="Counts" className={CARD}>
        <Facts className="sm:grid-cols-4 xl:grid-cols-8">
          <Fact label="Tool calls">
            <CountLink value={counts.toolCalls} counted="TOOL_CALLS" within={within} />
          </Fact>
          <Fact label="Executed">
            <CountLink value={counts.executed} counted="EXECUTED" within={within} />
          </Fact>
          <Fact label="Artifacts">
            <CountLink value={counts.artifacts} counted="ARTIFACTS" within={within} />
          </Fact>
          <Fact label="Requests">
            {counts.requests ? (
              <Link to={href("/requests", within)} className="link min-w-6">
                <Count value={counts.requests} />
              </Link>
            ) : (
              <Count value={0} />
            )}
          </Fact>
          <Fact label="Errors">
            <Count value={counts.errors} />
          </Fact>
          <Fact label="Tokens">
            <Tokens value={viaGateway(conversation, "tokens")} />
          </Fact>
          <Fact label="Cost">
            <Microdollars value={viaGateway(conversation, "costMicrodollars")} />
          </Fact>
          <Fact label="Duration">
            <Duration value={conversation.durationMs} />
          </Fact>
        </Facts>
      </section>
      {children}
    </Page>
  );
}
