import { useParams } from "react-router";
import { useGraph } from "@/api/client";
import { graphql, type ResultOf } from "@/api/graphql";
import { href } from "@/lib/url";
import { ProvenanceFields, ProvenanceStrip } from "@/pages/artifacts/ProvenanceStrip";
import { Coverage, CoverageFields } from "@/pages/conversations/Coverage";
import { StepText } from "@/pages/conversations/Said";
import { FindingList } from "@/pages/findings/FindingList";
import { OverflowFields, OverflowNotice } from "@/result/OverflowNotice";
import { ResultCard, ResultFields } from "@/result/ResultCard";
import { Badge, type Tone } from "@/ui/Badge";
import { buttonStyle } from "@/ui/Button";
import { Card } from "@/ui/Card";
import { DataTable } from "@/ui/DataTable";
import { Link } from "@/ui/Link";
import { Page } from "@/ui/Page";
import { Empty, Found, Notice } from "@/ui/states";
import { type Call, CallFlags, CallLine } from "@/values/call";
import { Byline } from "@/values/Person";
import { EVIDENCE, UnusualRun } from "@/values/runs";
import { CallInput, InputFields } from "./CallInput";
import { CALL_COLUMNS } from "./columns";
import { SightingFields, Sightings } from "./Sightings";

const CallQuery = graphql(
  `query ToolCall($id: ID!) {
    toolCall(id: $id) {
      ...CallLine ...InputFields ...ProvenanceFields ...OverflowFields
      parentInferred
      prompt { text textIsCut }
      decision { steps { policy result } }
      artifact { ...ResultFields }
      sightings { ...SightingFields }
      coverage { ...CoverageFields }
      parent { ...CallLine }
      children { ...CallLine }
      spawnedBy { ...CallLine }
      spawnedCalls { ...CallLine }
    }
  }`,
  [CallLine, InputFields, ProvenanceFields, OverflowFields, ResultFields, SightingFields, CoverageFields],
);

type CallDetail = NonNullable<ResultOf<typeof CallQuery>["toolCall"]>;

const PARENT = { label: "Tool calls", to: "/tool-calls" };

export function Component() {
  const query = useGraph(CallQuery, { id: useParams().id ?? "" });
  return (
    <Found query={query} pick={(data) => data.toolCall} noun="Tool call" parent={PARENT}>
      {(call) => <CallView key={call.id} call={call} />}
    </Found>
  );
}

function CallView({ call }: { call: CallDetail }) {
  const { artifact } = call;
  return (
    <Page
      title={call.server ? `${call.server} / ${call.tool}` : call.tool}
      parent={PARENT}
      badges={
        <>
          <UnusualRun call={call} />
          <CallFlags call={call} />
        </>
      }
      summary={<Byline at={call.createdAt} user={call.user} client={call.client} />}
      actions={
        call.conversationId && (
          <Link to={href(`/conversations/${call.conversationId}`, { step: call.id })} className={buttonStyle()}>
            Conversation
          </Link>
        )
      }
    >
      {call.ranAfterDeny && <Notice tone="bad">This call was denied, and was then reported as run.</Notice>}
      {call.bypassed && (
        <Notice tone="bad">This session used the gateway, yet no model was seen to ask for this call.</Notice>
      )}
      <OverflowNotice call={call} />
      <ProvenanceStrip call={call} source={call.execution?.source ?? artifact?.provenance.source} />
      <div className="split">
        <div className="stack">
          {call.prompt?.text && (
            <Card title="After the prompt">
              <p className="px-4 py-3 whitespace-pre-wrap wrap-anywhere">
                <StepText {...call.prompt} />
              </p>
            </Card>
          )}
          <CallInput call={call} />
          {artifact ? (
            <ResultCard
              artifact={artifact}
              actions={
                <Link to={`/artifacts/${artifact.id}`} className="link">
                  Open artifact
                </Link>
              }
            />
          ) : (
            <Card title="Result">
              <Empty title="No result was seen">{EVIDENCE[call.runEvidence].meaning}</Empty>
            </Card>
          )}
          <Related
            title="Parent call"
            detail={call.parentInferred && "found by time, not by an id"}
            calls={[call.parent]}
          />
          <Related title="Nested calls" calls={call.children} />
          <Related title="Sub-agent started by" calls={[call.spawnedBy]} />
          <Related title="The sub-agent's calls" calls={call.spawnedCalls} />
        </div>
        <div className="stack">
          <Sightings sightings={call.sightings} />
          {call.decision && <Decision decision={call.decision} />}
          <FindingList findings={[...(artifact?.findings ?? []), ...call.inputFindings]} />
          <Coverage coverage={call.coverage} />
        </div>
      </div>
    </Page>
  );
}

function Related({ title, detail, calls }: { title: string; detail?: string | false; calls: (Call | null)[] }) {
  const rows = calls.filter((call) => call !== null);
  if (!rows.length) return null;
  return (
    <Card title={title} detail={detail}>
      <DataTable label={title} columns={CALL_COLUMNS} rows={rows} />
    </Card>
  );
}

const STEP_TONES: Record<string, Tone> = { pass: "good", warn: "warn", fail: "bad" };

function Decision({ decision }: { decision: NonNullable<CallDetail["decision"]> }) {
  return (
    <Card title="Governance">
      <div className="space-y-2 px-4 py-3">
        {decision.reason && <Notice tone={decision.verdict === "DENY" ? "bad" : "warn"}>{decision.reason}</Notice>}
        <ol className="space-y-1.5">
          {decision.steps.map((step) => (
            <li key={step.policy} className="flex justify-between">
              <code className="code">{step.policy}</code>
              <Badge tone={STEP_TONES[step.result]}>{step.result}</Badge>
            </li>
          ))}
        </ol>
      </div>
    </Card>
  );
}
