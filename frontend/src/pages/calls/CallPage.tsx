import { useParams } from "react-router";
import { useGraph } from "@/api/client";
import { graphql, type ResultOf } from "@/api/graphql";
import { href } from "@/lib/url";
import { ProvenanceFields, ProvenanceStrip } from "@/pages/artifacts/ProvenanceStrip";
import { Coverage, CoverageFields } from "@/pages/conversations/Coverage";
import { StepText } from "@/pages/conversations/Said";
import { FindingList } from "@/pages/findings/FindingList";
import { OverflowFields, OverflowNotice } from "@/result/OverflowNotice";
import { Badge, type Tone } from "@/ui/Badge";
import { buttonStyle } from "@/ui/Button";
import { Card, Facts } from "@/ui/Card";
import { DataTable } from "@/ui/DataTable";
import { Link } from "@/ui/Link";
import { Page } from "@/ui/Page";
import { Found, Notice } from "@/ui/states";
import { type Call, CallFlags, CallLine } from "@/values/call";
import { Byline } from "@/values/Person";
import { PlaceFacts, PlaceLine } from "@/values/Place";
import { UnusualRun } from "@/values/runs";
import { CallInput, InputFields } from "./CallInput";
import { CALL_COLUMNS } from "./columns";
import { EffectFields, Effects, RiskNotices } from "./Effects";
import { Happened, HappenedFields } from "./Happened";
import { SightingFields, Sightings } from "./Sightings";

const CallQuery = graphql(
  `query ToolCall($id: ID!) {
    toolCall(id: $id) {
      ...CallLine ...InputFields ...ProvenanceFields ...OverflowFields ...HappenedFields ...EffectFields
      parentInferred
      prompt { text textIsCut }
      decision { steps { policy result } }
      sightings { ...SightingFields }
      coverage { ...CoverageFields }
      parent { ...CallLine }
      children { ...CallLine }
      spawnedBy { ...CallLine }
      spawnedCalls { ...CallLine }
    }
  }`,
  [
    CallLine,
    InputFields,
    ProvenanceFields,
    OverflowFields,
    HappenedFields,
    EffectFields,
    SightingFields,
    CoverageFields,
  ],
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
      summary={
        <>
          <Byline at={call.createdAt} user={call.user} client={call.client} />
          <PlaceLine {...call} />
        </>
      }
      actions={
        call.conversationId && (
          <Link to={href(`/conversations/${call.conversationId}`, { step: call.id })} className={buttonStyle()}>
            Conversation
          </Link>
        )
      }
    >
      <RiskNotices call={call} />
      {call.ranAfterDeny && <Notice tone="bad">This call was denied, and was then reported as run.</Notice>}
      {call.bypassed && (
        <Notice tone="bad">This session used the gateway, yet no model was seen to ask for this call.</Notice>
      )}
      <OverflowNotice call={call} />
      <div className="split">
        <div className="stack">
          {call.prompt?.text && (
            <Card title="After the prompt">
              <p className="px-4 py-3 whitespace-pre-wrap wrap-anywhere">
                <StepText {...call.prompt} />
              </p>
            </Card>
          )}
          <Happened call={call} />
          <CallInput call={call} />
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
          <Effects call={call} />
          <FindingList findings={[...(artifact?.findings ?? []), ...call.inputFindings]} />
        </div>
      </div>
      {call.project && (
        <Card title="Where">
          <Facts className="md:grid-cols-[repeat(4,auto)] md:*:col-auto">
            <PlaceFacts {...call} />
          </Facts>
        </Card>
      )}
      <ProvenanceStrip call={call} source={call.execution?.source ?? artifact?.provenance.source} />
      <div className="grid grid-cols-1 items-start gap-4 lg:grid-cols-2">
        <Sightings sightings={call.sightings} />
        <div className="stack">
          {call.decision && <Decision decision={call.decision} />}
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
