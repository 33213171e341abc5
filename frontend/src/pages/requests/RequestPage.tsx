import { useParams } from "react-router";
import { useGraph } from "@/api/client";
import { graphql, type ResultOf } from "@/api/graphql";
import { href } from "@/lib/url";
import { ARTIFACT_COLUMNS, ArtifactLine } from "@/pages/artifacts/columns";
import { CALL_COLUMNS } from "@/pages/calls/columns";
import { FindingFields, FindingList } from "@/pages/findings/FindingList";
import { buttonStyle } from "@/ui/Button";
import { CARD, Card, Fact, Facts } from "@/ui/Card";
import { DataTable } from "@/ui/DataTable";
import { Link } from "@/ui/Link";
import { Page } from "@/ui/Page";
import { Found, Loaded, Notice } from "@/ui/states";
import { Count, Duration, Microdollars } from "@/values/amounts";
import { CallLine } from "@/values/call";
import { Identifier } from "@/values/Identifier";
import { PROVIDERS } from "@/values/labels";
import { Byline } from "@/values/Person";
import { Bodies } from "./Bodies";
import { RequestStatus } from "./status";
import { SchemaPairFields, ToolSchemas } from "./ToolSchemas";

const RequestQuery = graphql(
  `query Request($id: ID!) {
    request(id: $id) {
      id createdAt user client sessionId conversationId traceId provider path model servedModel streamed prompt
      status httpStatus stopReason error toolCallCount
      inputTokens outputTokens cacheReadTokens cacheWriteTokens costMicrodollars firstByteMs latencyMs
      toolCalls { ...CallLine }
      toolSchemas { ...SchemaPairFields }
      requestBody { findings { ...FindingFields } }
      responseBody { findings { ...FindingFields } }
    }
  }`,
  [CallLine, SchemaPairFields, FindingFields],
);

const SessionArtifactsQuery = graphql(
  `query SessionArtifacts($conversationId: ID!, $first: Int!) {
    artifacts(filter: { conversationId: $conversationId, showAll: true }, first: $first) {
      nodes { ...ArtifactLine }
      pageInfo { hasNextPage }
    }
  }`,
  [ArtifactLine],
);

type Request = NonNullable<ResultOf<typeof RequestQuery>["request"]>;

const PARENT = { label: "Requests", to: "/requests" };
const SESSION_ARTIFACTS = 50;

export function Component() {
  const query = useGraph(RequestQuery, { id: useParams().id ?? "" });
  return (
    <Found query={query} pick={(data) => data.request} noun="Request" parent={PARENT}>
      {(request) => <RequestView key={request.id} request={request} />}
    </Found>
  );
}

function RequestView({ request }: { request: Request }) {
  const findings = [...request.requestBody.findings, ...(request.responseBody?.findings ?? [])];
  const step = request.toolCalls[0]?.id;
  return (
    <Page
      title={request.model ?? "Request"}
      parent={PARENT}
      badges={<RequestStatus {...request} />}
      summary={<Byline at={request.createdAt} user={request.user} client={request.client} />}
      actions={
        <Link to={href(`/conversations/${request.conversationId}`, { step })} className={buttonStyle()}>
          Conversation
        </Link>
      }
    >
      {request.error && <Notice tone="bad">{request.error}</Notice>}
      <Summary request={request} />
      {findings.length > 0 && <FindingList findings={findings} />}
      <Card
        title="Tool calls"
        detail={request.toolCallCount || "the model asked for none"}
        className={step ? undefined : "*:border-0"}
      >
        {step && <DataTable label="Tool calls" columns={CALL_COLUMNS} rows={request.toolCalls} />}
      </Card>
      <ToolSchemas pairs={request.toolSchemas} />
      <Bodies id={request.id} />
      <SessionArtifacts conversationId={request.conversationId} />
    </Page>
  );
}

function Summary({ request }: { request: Request }) {
  const { sessionId, conversationId } = request;
  return (
    <section aria-label="Summary" className={CARD}>
      <Facts className="md:grid-cols-4 xl:grid-cols-6">
        <Fact label="Provider">
          {PROVIDERS[request.provider] ?? request.provider}
          {request.streamed && <span className="text-muted">streamed</span>}
        </Fact>
        <Fact label="Answered by">{request.servedModel}</Fact>
        <Fact label="Stop reason">{request.stopReason}</Fact>
        <Fact label="First byte / whole">
          <Duration value={request.firstByteMs} /> / <Duration value={request.latencyMs} />
        </Fact>
        <Fact label="Tokens in / out">
          <Count value={request.inputTokens} /> / <Count value={request.outputTokens} />
        </Fact>
        <Fact label="Cache read / written">
          <Count value={request.cacheReadTokens} /> / <Count value={request.cacheWriteTokens} />
        </Fact>
        <Fact label="Cost">
          <Microdollars value={request.costMicrodollars} />
        </Fact>
        <Fact label="Path">
          <Identifier what="path" value={request.path} />
        </Fact>
        <Fact label="Request">
          <Identifier what="request id" value={request.id} />
        </Fact>
        <Fact label="Session">
          <Identifier what="session id" value={sessionId} to={href("/requests", { conversationId })} />
        </Fact>
        <Fact label="Trace">
          <Identifier
            what="trace id"
            value={request.traceId ?? conversationId}
            to={href(`/traces/${conversationId}`, { span: request.id })}
          />
        </Fact>
        {request.prompt && (
          <Fact label="Last prompt" wide>
            {request.prompt}
          </Fact>
        )}
      </Facts>
    </section>
  );
}

function SessionArtifacts({ conversationId }: { conversationId: string }) {
  const query = useGraph(SessionArtifactsQuery, { conversationId, first: SESSION_ARTIFACTS });
  return (
    <Card
      title="Artifacts of the session"
      detail={query.data?.artifacts.pageInfo.hasNextPage && `the latest ${SESSION_ARTIFACTS}`}
      actions={
        <Link to={href("/artifacts", { conversationId, showAll: true })} className="link">
          Open as a list
        </Link>
      }
    >
      <Loaded query={query}>
        {({ artifacts }) =>
          artifacts.nodes.length ? (
            <DataTable label="Artifacts of the session" columns={ARTIFACT_COLUMNS} rows={artifacts.nodes} />
          ) : (
            <p className="px-4 py-3 text-muted">No tool result has been seen in this session.</p>
          )
        }
      </Loaded>
    </Card>
  );
}
