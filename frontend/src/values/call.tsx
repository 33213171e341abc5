import { graphql, type ResultOf } from "@/api/graphql";
import { head } from "@/lib/format";
import { Badge } from "@/ui/Badge";
import { BypassedBadge, CorrelationBadge, FailedBadge, SecretsBadge, VerdictBadge } from "./badges";
import { RiskBadge, SECRET_THEN_SEND } from "./risks";
import { RunFields, UnjudgedBadge } from "./runs";

/** What any mention of a call shows. */
export const CallLine = graphql(
  `
  fragment CallLine on ToolCall {
    ...RunFields
    id createdAt user client tool server skill inputSummary correlation failed secretCount ranAfterDeny bypassed parentId
    project branch cwd risks sentAfterSecret { id }
    decision { verdict policy reason }
    execution { outcome durationMs }
    artifact { id type retained }
  }
`,
  [RunFields],
);

export type Call = ResultOf<typeof CallLine>;

/** A badge for each thing about a call that deserves a look; none for an ordinary one. */
export function CallFlags({ call, besideState }: { call: Call; besideState?: boolean }) {
  const { decision } = call;
  const cancelled = call.execution?.outcome === "CANCELLED";
  return (
    <span className="inline-flex flex-wrap gap-1 align-middle empty:hidden">
      {call.sentAfterSecret && <RiskBadge risk={SECRET_THEN_SEND} />}
      {call.risks.map((risk) => (
        <RiskBadge key={risk} risk={risk} />
      ))}
      {call.bypassed && <BypassedBadge />}
      {!besideState && <UnjudgedBadge call={call} />}
      {call.secretCount > 0 && <SecretsBadge count={call.secretCount} />}
      {decision && decision.verdict !== "ALLOW" && <VerdictBadge {...decision} />}
      {call.ranAfterDeny && <Badge tone="bad">Ran anyway</Badge>}
      {cancelled ? (
        <Badge tone="warn">Cancelled</Badge>
      ) : (
        call.failed && call.runEvidence !== "DENIED_BY_POLICY" && <FailedBadge />
      )}
      {call.correlation === "INFERRED" && <CorrelationBadge correlation="INFERRED" />}
      {call.artifact?.retained && <Badge hint="The model got a pointer to this result.">Overflowed</Badge>}
    </span>
  );
}

const NAME_LENGTH = 200;

export function ToolName({ tool, server }: { tool: string; server: string | null }) {
  return (
    <>
      {head(tool, NAME_LENGTH) || "(no name)"}
      {server && <span className="font-normal text-muted"> · {head(server, NAME_LENGTH)}</span>}
    </>
  );
}
