import { graphql, type ResultOf, type Schema } from "@/api/graphql";
import { formatDuration, humanise } from "@/lib/format";
import { href } from "@/lib/url";
import { SealFact } from "@/pages/integrity/SealFact";
import { Card, Fact, Facts } from "@/ui/Card";
import { CorrelationBadge, StateBadge, VerdictBadge } from "@/values/badges";
import { Identifier } from "@/values/Identifier";
import { SOURCES } from "@/values/labels";
import { EVIDENCE, RanBadge, RunFields, UnjudgedBadge } from "@/values/runs";

export const ProvenanceFields = graphql(
  `
  fragment ProvenanceFields on ToolCall {
    ...RunFields
    id correlation client toolUseId requestId sessionId conversationId traceId
    execution { id outcome durationMs }
    decision { verdict policy reason }
  }
`,
  [RunFields],
);

type Props = { call: ResultOf<typeof ProvenanceFields>; source?: Schema<"Source"> };

export function ProvenanceStrip({ call, source }: Props) {
  const { execution, decision, requestId, conversationId, sessionId } = call;
  const trace = conversationId && href(`/traces/${conversationId}`, { span: call.id });
  return (
    <Card title="Provenance">
      <Facts className="md:grid-cols-4 xl:grid-cols-6">
        <Fact label="Ran">
          <RanBadge call={call} bare />
          <span className="text-muted">{EVIDENCE[call.runEvidence].brief}</span>
        </Fact>
        <Fact label="State">
          <StateBadge state={call.state} />
        </Fact>
        <Fact label="Source">{source && SOURCES[source]}</Fact>
        <Fact label="Join quality">
          <CorrelationBadge correlation={call.correlation} />
        </Fact>
        <Fact label="Client">{call.client}</Fact>
        <Fact label="Governance decision">
          <UnjudgedBadge call={call} always />
          {decision && !(call.unjudged && decision.verdict === "ALLOW") && <VerdictBadge {...decision} />}
          {!decision && !call.unjudged && <span className="text-muted">Not judged</span>}
          {decision?.policy}
        </Fact>
        <Fact label="Outcome">
          {execution ? humanise(execution.outcome) : <span className="text-muted">None reported</span>}
          {execution?.durationMs != null && (
            <span className="text-muted">in {formatDuration(execution.durationMs)}</span>
          )}
        </Fact>
        <Fact label="tool_use_id">
          <Identifier what="tool_use_id" value={call.toolUseId} />
        </Fact>
        <Fact label="Execution">
          <Identifier what="execution id" value={execution?.id} to={`/tool-calls/${call.id}`} />
        </Fact>
        <Fact label="Intent request">
          <Identifier what="request id" value={requestId} to={`/requests/${requestId}`} />
        </Fact>
        <Fact label="Session">
          <Identifier what="session id" value={sessionId} to={href("/tool-calls", { sessionId })} />
        </Fact>
        <Fact label="Trace">
          <Identifier what="trace id" value={call.traceId ?? conversationId} to={trace} />
        </Fact>
        <SealFact callId={call.id} />
      </Facts>
    </Card>
  );
}
