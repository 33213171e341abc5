import { useParams } from "react-router";
import { useGraph } from "@/api/client";
import { graphql } from "@/api/graphql";
import { href } from "@/lib/url";
import { Card, Fact, Facts } from "@/ui/Card";
import { Link } from "@/ui/Link";
import { Empty, Found } from "@/ui/states";
import { Identifier } from "@/values/Identifier";
import { PlaceFacts } from "@/values/Place";
import { ConversationCounts, ConversationFrame, FrameFields } from "./ConversationFrame";
import { Coverage, CoverageFields } from "./Coverage";
import { Jumps, TwoWayPager, usePosition } from "./position";
import { STEPS_A_PAGE, StepFields, Steps, SubAgentSteps } from "./Steps";
import { Summary, SummaryFields } from "./Summary";

const ConversationQuery = graphql(
  `query Conversation($id: ID!, $first: Int!, $after: String, $before: String, $around: ID) {
    conversation(id: $id) {
      ...FrameFields ...SummaryFields
      cwd machine
      skills { name }
      coverage { ...CoverageFields }
      opening: steps(first: 1) { nodes { id } }
      steps(first: $first, after: $after, before: $before, around: $around) { nodes { ...StepFields } pageInfo { hasNextPage } }
    }
  }`,
  [FrameFields, SummaryFields, CoverageFields, StepFields],
);

const PARENT = { label: "Conversations", to: "/conversations" };

export function Component() {
  const query = useGraph(ConversationQuery, { id: useParams().id ?? "", first: STEPS_A_PAGE, ...usePosition("step") });
  return (
    <Found query={query} pick={(data) => data.conversation} noun="Conversation" parent={PARENT}>
      {({ steps, opening, coverage, skills, ...conversation }) => (
        <ConversationFrame conversation={conversation} parent={PARENT} other={{ label: "Trace", to: "/traces" }}>
          <div className="split xl:grid-cols-[minmax(0,1fr)_19rem]">
            <div className="stack">
              <Summary conversation={conversation} />
              <Card title="Dialogue" actions={<Jumps anchor="step" page={steps} opening={opening} />}>
                {steps.nodes.length ? (
                  <div className="p-4">
                    {conversation.spawnedBy ? (
                      <SubAgentSteps steps={steps.nodes} agent={conversation.id} />
                    ) : (
                      <Steps steps={steps.nodes} />
                    )}
                  </div>
                ) : (
                  <Empty title="No prompt, reply or call was seen" />
                )}
                <TwoWayPager noun="step" page={steps} opening={opening} />
              </Card>
            </div>
            <div className="stack">
              <ConversationCounts conversation={conversation} path={PARENT.to} />
              <Card title="Session">
                <Facts>
                  <PlaceFacts {...conversation} />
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
              <Coverage coverage={coverage} alone={conversation.subAgentSessions.length > 0} />
            </div>
          </div>
        </ConversationFrame>
      )}
    </Found>
  );
}
