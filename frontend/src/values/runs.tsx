import { CircleCheck, CircleHelp, CircleSlash, Scale } from "lucide-react";
import { graphql, type ResultOf, type Schema } from "@/api/graphql";
import { Badge } from "@/ui/Badge";
import { RAN, STATE_MEANINGS, STATES } from "./labels";

/** What is known of whether a call ran, and whether it was judged first. */
export const RunFields = graphql(
  "fragment RunFields on ToolCall { state ran runEvidence unjudged requestId execution { source } artifact { provenance { source } } }",
);

type Run = ResultOf<typeof RunFields>;

export const EVIDENCE: Record<Schema<"RunEvidence">, { brief: string; meaning: string }> = {
  RUN: { brief: "reported", meaning: "A server, a hook, a transcript or telemetry reported its run." },
  INNER_CALLS: { brief: "inner calls ran", meaning: "Nothing reported its own run, but calls ran inside it." },
  RUN_BY_PROVIDER: { brief: "by the provider", meaning: "The model's provider ran it, and returned its result." },
  DENIED_BY_POLICY: { brief: "denied by policy", meaning: "A policy denied it." },
  DENIED_BY_CLIENT: { brief: "denied in client", meaning: "The client, its user or another hook denied it." },
  BAD_INPUT: { brief: "input refused", meaning: "Its input was refused." },
  UNKNOWN_TOOL: { brief: "no such tool", meaning: "There is no such tool." },
  NOT_ACCEPTED: { brief: "server refused", meaning: "Its MCP server was out of reach, or turned the request down." },
  INCOMPLETE: { brief: "cut off", meaning: "It was cut off or dropped before it could begin." },
  RESULT_IN_HISTORY: { brief: "result in history", meaning: "The model got a result, and nothing reported a run." },
  STARTED: { brief: "started", meaning: "It was about to run, and nothing reported how it ended." },
  ASKED: { brief: "only asked for", meaning: "The model asked for it, and nothing more is known." },
};

const LOOKS = {
  YES: { tone: "good", icon: CircleCheck },
  NO: { tone: "neutral", icon: CircleSlash },
  UNKNOWN: { tone: "warn", icon: CircleHelp },
} as const;

export function RanBadge({ call: { ran, runEvidence }, bare }: { call: Run; bare?: boolean }) {
  const { brief, meaning } = EVIDENCE[runEvidence];
  return (
    <Badge {...LOOKS[ran]} hint={meaning}>
      {RAN[ran]}
      {!bare && runEvidence !== "RUN" && <span className="font-normal"> · {brief}</span>}
    </Badge>
  );
}

/** Where a reported run goes without saying. */
export const UnusualRun = ({ call }: { call: Run }) => call.runEvidence !== "RUN" && <RanBadge call={call} />;

/** In a table's cell, on two lines. */
export function RunCell({ call }: { call: Run }) {
  return (
    <div className="-my-1.5">
      <RanBadge call={call} bare /> <UnjudgedBadge call={call} />
      <p title={STATE_MEANINGS[call.state]} className="truncate text-xs text-muted">
        {STATES[call.state]}
        {call.runEvidence !== "RUN" && ` · ${EVIDENCE[call.runEvidence].brief}`}
      </p>
    </div>
  );
}

/** No policy is asked about an imported call or a provider's tool, and a script's inner calls are judged instead. */
export function UnjudgedBadge({ call, always }: { call: Run; always?: boolean }) {
  const source = (call.execution ?? call.artifact?.provenance)?.source;
  const isImported = source === "TRANSCRIPT" && !call.requestId && call.state !== "EXECUTED";
  const isExpected = isImported || call.runEvidence === "INNER_CALLS" || call.runEvidence === "RUN_BY_PROVIDER";
  if (!call.unjudged || (isExpected && !always)) return null;
  return (
    <Badge
      tone={isExpected ? "neutral" : "warn"}
      icon={Scale}
      hint="It ran or got a result, and no policy was asked beforehand."
    >
      Unjudged
    </Badge>
  );
}
