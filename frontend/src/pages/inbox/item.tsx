import { EyeOff, GitCompareArrows, KeyRound, type LucideIcon, Route, TriangleAlert, Unplug } from "lucide-react";
import { graphql, type ResultOf, type Schema } from "@/api/graphql";
import { formatCount } from "@/lib/format";
import { Badge, type Tone } from "@/ui/Badge";

export const ItemFields = graphql(`
  fragment ItemFields on ReviewItem {
    id kind status title harm subject reopened occurrenceCount countIsCapped lastSeenAt revision
    latest { user client project tool server summary }
  }
`);

export type Item = ResultOf<typeof ItemFields>;
export type Status = Schema<"ReviewStatus">;

export const KINDS: Record<string, { label: string; icon: LucideIcon }> = {
  secret: { label: "Secrets", icon: KeyRound },
  risk: { label: "Risky actions", icon: TriangleAlert },
  "tool-changed": { label: "Changed tools", icon: GitCompareArrows },
  bypass: { label: "Bypasses", icon: Route },
  unjudged: { label: "Unjudged calls", icon: EyeOff },
  silent: { label: "Silent hooks", icon: Unplug },
};

export const STATUSES: Record<Status, { label: string; tone: Tone }> = {
  OPEN: { label: "Open", tone: "accent" },
  RESOLVED: { label: "Resolved", tone: "good" },
  ACCEPTED: { label: "Accepted", tone: "neutral" },
  FALSE_POSITIVE: { label: "False", tone: "neutral" },
};

const HIGH_HARM = 7;
const MEDIUM_HARM = 4;

export function HarmBadge({ kind, harm }: Item) {
  const [tone, label]: [Tone, string] =
    harm >= HIGH_HARM ? ["bad", "High"] : harm >= MEDIUM_HARM ? ["warn", "Medium"] : ["neutral", "Low"];
  return (
    <Badge tone={tone} icon={KINDS[kind]?.icon} hint={`Harm: ${harm} of 10`}>
      {label}
    </Badge>
  );
}

export function StatusBadge({ status, reopened }: { status: Status; reopened?: boolean }) {
  return (
    <Badge tone={reopened ? "warn" : STATUSES[status].tone}>{reopened ? "Reopened" : STATUSES[status].label}</Badge>
  );
}

export const timesSeen = ({ occurrenceCount: count, countIsCapped }: Item) =>
  count === 1 ? "once" : `${countIsCapped ? "more than " : ""}${formatCount(count)} times`;
