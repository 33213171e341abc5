import { Link, useParams } from "react-router";
import { useGraph } from "@/api/client";
import { graphql } from "@/api/graphql";
import { href } from "@/lib/url";
import { Pager } from "@/list/Pager";
import { Card, Fact, Facts } from "@/ui/Card";
import { Empty, Found, Notice } from "@/ui/states";
import { Identifier } from "@/values/Identifier";
import { ConversationFrame } from "./ConversationFrame";
import { Coverage, CoverageFields } from "./Coverage";
import { ConversationLine } from "./list";
import { Jumps, usePosition } from "./position";
import { STEPS_A_PAGE, StepFields, Steps } from "./Steps";

const ConversationQuery = graphql(
  `query Conversation($id: ID!, $first: Int!, $after: String, $around: ID) {
    conversation(id: $id) {
      ...ConversationLine
      skills { name }
      coverage { ...CoverageFields }
      spawnedBy { id }
      opening: steps(first: 1) { nodes { id } }
      steps(first: $first, after: $after, around: $around) { nodes { ...StepFields } pageInfo { hasNextPage endCursor } }
    }
  }`,
  [ConversationLine, CoverageFields, StepFields],
);

const PARENT = { label: "Conversations", to: "/conversations" };

export function Component() {
  const query = useGraph(ConversationQuery, { id: useParams().id ?? "", first: STEPS_A_PAGE, ...usePosition("step") });
  return (
    <Found query={query} pick={(data) => data.conversation} noun="Conversation" parent={PARENT}>
      {({ steps, opening, coverage, skills, spawnedBy, ...conversation }) => (
        <ConversationFrame conversation={conversation} parent={PARENT} other={{ label: "Trace", to: "/traces" }}>
          {spawnedBy && (
            <Notice tone="accent">
              This is a sub-agent's session.{" "}
              <Link to={`/tool-calls/${spawnedBy.id}`}>See the call that started it.</Link>
            </Notice>
          )}
          <div className="split xl:grid-cols-[minmax(0,1fr)_19rem]">
            <Card
              title="Dialogue"
              actions={
                <Jumps
                  anchor="step"
                  atStart={steps.nodes[0]?.id === opening.nodes[0]?.id}
                  atEnd={!steps.pageInfo.hasNextPage}
                />
              }
            >
              {steps.nodes.length ? (
                <div className="p-4">
                  <Steps steps={steps.nodes} />
                </div>
              ) : (
                <Empty title="No prompt, reply or call was seen" />
              )}
              <Pager rows={steps.nodes.length} noun="step" pageInfo={steps.pageInfo} />
            </Card>
            <div className="stack">
              <Coverage coverage={coverage} />
              <Card title="Session">
                <Facts>
                  <Fact label="Session id" wide>
                    <Identifier what="session id" value={conversation.sessionId} />
                  </Fact>
                  <Fact label="Model" wide>
                    {conversation.model}
                  </Fact>
                  <Fact label="Skills" wide>
                    {skills.length
                      ? skills.map(({ name }) => (
                          <Link
                            key={name}
                            to={href("/tool-calls", { conversationId: conversation.id, skill: name })}
                            className="link"
                          >
                            {name}
                          </Link>
                        ))
                      : null}
                  </Fact>
                </Facts>
              </Card>
            </div>
          </div>
        </ConversationFrame>
      )}
    </Found>
  );
}
