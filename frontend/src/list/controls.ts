import type { Schema } from "@/api/graphql";
import type { FilterSpec } from "@/list/filters";
import { COUNTED } from "@/values/counts";
import { CORRELATIONS, RAN, SOURCES, STATES, VERDICTS } from "@/values/labels";
import { RISKS, SECRET_THEN_SEND } from "@/values/risks";

/** A tool's name with its server's, as a column shows it or as a client spells it. */
function toolOnServer(text: string) {
  const names =
    /^(?<tool>.+) · (?<server>.+)$/.exec(text) ??
    /^(?:mcp__)?(?<server>.+?)(?: \/ |(?<=^mcp__.+)__)(?<tool>.+)$/.exec(text);
  return names?.groups && { ...names.groups };
}

/** The controls that lists share, by the filter field that each sets. */
export const FILTERS = {
  search: { name: "search", label: "Search inputs and results", kind: "search" },
  user: { name: "user", label: "User", kind: "text", suggest: "USER" },
  session: { name: "sessionId", label: "Session", kind: "text", suggest: "SESSION" },
  tool: { name: "tool", label: "Tool", kind: "text", suggest: "TOOL", conditions: toolOnServer },
  model: { name: "model", label: "Model", kind: "text", suggest: "MODEL" },
  server: { name: "server", label: "Server", kind: "text", suggest: "SERVER" },
  client: { name: "client", label: "Client", kind: "text", suggest: "CLIENT" },
  skill: { name: "skill", label: "Skill", kind: "text", suggest: "SKILL" },
  branch: { name: "branch", label: "Branch", kind: "text" },
  machine: { name: "machine", label: "Machine", kind: "text" },
  risk: {
    name: "risk",
    label: "Risk",
    kind: "choice",
    options: Object.fromEntries(Object.entries(RISKS).map(([risk, { label }]) => [risk, label])),
    conditions: (risk: string) => (risk === SECRET_THEN_SEND ? { sentAfterSecret: true } : undefined),
  },
  effect: { name: "effect", label: "Effect", kind: "text", example: "such as host:*.com" },
  source: { name: "source", label: "Source", kind: "choice", options: SOURCES },
  state: { name: "state", label: "State", kind: "choice", options: STATES },
  ran: { name: "ran", label: "Ran", kind: "choice", options: RAN },
  unjudged: { name: "unjudged", label: "Unjudged", kind: "flag" },
  join: { name: "correlation", label: "Join", kind: "choice", options: CORRELATIONS },
  decision: { name: "verdict", label: "Decision", kind: "choice", options: VERDICTS },
  failed: { name: "failedOnly", label: "Failed only", kind: "flag" },
  secrets: { name: "withSecrets", label: "With secrets", kind: "flag" },
  counted: { name: "counted", label: "Counted in", kind: "choice", options: COUNTED, secondary: true },
  conversation: { name: "conversationId", label: "Conversation", kind: "linked" },
  request: { name: "requestId", label: "Request", kind: "linked" },
  digest: { name: "digest", label: "Same body as", kind: "linked" },
} as const satisfies Record<string, FilterSpec<keyof (Schema<"ToolCallFilter"> & Schema<"RequestFilter">)>>;

export const secondary = <Name extends string>(...specs: FilterSpec<Name>[]) =>
  specs.map((spec) => ({ ...spec, secondary: true }));
