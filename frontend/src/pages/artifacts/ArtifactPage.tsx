import { useParams } from "react-router";
import { useGraph } from "@/api/client";
import { graphql, type ResultOf } from "@/api/graphql";
import { JsonView } from "@/json/JsonView";
import { formatBytes, formatCount } from "@/lib/format";
import { href } from "@/lib/url";
import { CallInput, InputFields } from "@/pages/calls/CallInput";
import { FindingList } from "@/pages/findings/FindingList";
import { OverflowFields, OverflowNotice } from "@/result/OverflowNotice";
import { ResultCard, ResultFields } from "@/result/ResultCard";
import { buttonStyle } from "@/ui/Button";
import { Card, Fact, Facts } from "@/ui/Card";
import { Link } from "@/ui/Link";
import { Page } from "@/ui/Page";
import { Found } from "@/ui/states";
import { ArtifactType } from "@/values/ArtifactType";
import { CallFlags, CallLine, ToolName } from "@/values/call";
import { Identifier } from "@/values/Identifier";
import { Byline } from "@/values/Person";
import { ProvenanceFields, ProvenanceStrip } from "./ProvenanceStrip";

const ArtifactQuery = graphql(
  `query Artifact($id: ID!) {
    artifact(id: $id) {
      ...ResultFields
      kind title rowCount body
      provenance { source }
      call { ...CallLine ...InputFields ...ProvenanceFields ...OverflowFields }
    }
  }`,
  [ResultFields, CallLine, InputFields, ProvenanceFields, OverflowFields],
);

type Artifact = NonNullable<ResultOf<typeof ArtifactQuery>["artifact"]>;

const PARENT = { label: "Artifacts", to: "/artifacts" };

export function Component() {
  const query = useGraph(ArtifactQuery, { id: useParams().id ?? "" });
  return (
    <Found query={query} pick={(data) => data.artifact} noun="Artifact" parent={PARENT}>
      {(artifact) => <ArtifactView key={artifact.id} artifact={artifact} />}
    </Found>
  );
}

function ArtifactView({ artifact }: { artifact: Artifact }) {
  const { call } = artifact;
  return (
    <Page
      title={artifact.title || call.tool}
      parent={PARENT}
      badges={<CallFlags call={call} />}
      summary={<Byline at={call.createdAt} user={call.user} client={call.client} />}
      actions={
        <>
          <Link to={`/tool-calls/${call.id}`} className={buttonStyle()}>
            Tool call
          </Link>
          {call.conversationId && (
            <Link to={href(`/conversations/${call.conversationId}`, { step: call.id })} className={buttonStyle()}>
              Conversation
            </Link>
          )}
        </>
      }
    >
      <OverflowNotice call={call} />
      <ProvenanceStrip call={call} source={artifact.provenance.source} />
      <div className="split">
        <div className="stack">
          <ResultCard artifact={artifact} />
          {artifact.body !== null && (
            <Card title="Body" detail="as stored, after redaction">
              <JsonView label="Body" value={artifact.body} />
            </Card>
          )}
        </div>
        <div className="stack">
          <Summary artifact={artifact} />
          <FindingList findings={[...artifact.findings, ...call.inputFindings]} />
          <CallInput call={call} />
        </div>
      </div>
    </Page>
  );
}

function Summary({ artifact }: { artifact: Artifact }) {
  const { call, digest, rowCount, sizeBytes } = artifact;
  return (
    <Card
      title="Summary"
      actions={
        <Link to={href("/artifacts", { digest, showAll: true })} className="link">
          The same body elsewhere
        </Link>
      }
    >
      <Facts>
        <Fact label="Type">
          <ArtifactType type={artifact.type} kind={artifact.kind} />
        </Fact>
        <Fact label="Tool">
          <Link to={href("/artifacts", { tool: call.tool, showAll: true })} className="link">
            <ToolName {...call} />
          </Link>
        </Fact>
        <Fact label="Size">
          <span title={`${formatCount(sizeBytes)} bytes`}>{formatBytes(sizeBytes)}</span>
        </Fact>
        {rowCount !== null && <Fact label="Rows">{formatCount(rowCount)}</Fact>}
        <Fact label="Skill">{call.skill}</Fact>
        <Fact label="Digest (SHA-256)" wide>
          <Identifier what="digest" value={digest} />
        </Fact>
        <Fact label="URI" wide>
          <Identifier what="URI" value={artifact.uri} />
        </Fact>
      </Facts>
    </Card>
  );
}
