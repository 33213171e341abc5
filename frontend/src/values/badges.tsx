import {
  Ban,
  CircleCheck,
  CircleDashed,
  CircleX,
  Hand,
  KeyRound,
  ShieldOff,
  ShieldQuestion,
  TriangleAlert,
} from "lucide-react";
import type { Schema } from "@/api/graphql";
import { plural } from "@/lib/format";
import { Badge } from "@/ui/Badge";
import { CORRELATIONS, STATE_MEANINGS, STATES, VERDICTS } from "./labels";

const STATE_LOOKS = {
  EXECUTED: { tone: "good", icon: CircleCheck },
  INTENDED: { tone: "neutral", icon: CircleDashed },
  UNATTESTED: { tone: "accent", icon: ShieldQuestion },
} as const;

export function StateBadge({ state }: { state: Schema<"CallState"> }) {
  return (
    <Badge {...STATE_LOOKS[state]} hint={STATE_MEANINGS[state]}>
      {STATES[state]}
    </Badge>
  );
}

const CORRELATION_LOOKS = {
  EXACT: { tone: "good", hint: "Ids alone tie this call's sightings together." },
  INFERRED: { tone: "warn", icon: TriangleAlert, hint: "A sighting without an id was paired by tool, input and time." },
} as const;

export function CorrelationBadge({ correlation }: { correlation: Schema<"Correlation"> }) {
  return <Badge {...CORRELATION_LOOKS[correlation]}>{CORRELATIONS[correlation]}</Badge>;
}

const VERDICT_LOOKS = {
  ALLOW: { tone: "good" },
  WARN: { tone: "warn", icon: TriangleAlert },
  ASK: { tone: "warn", icon: Hand },
  DENY: { tone: "bad", icon: Ban },
} as const;

export function VerdictBadge({ verdict, reason }: { verdict: Schema<"Verdict">; reason?: string | null }) {
  return (
    <Badge {...VERDICT_LOOKS[verdict]} hint={reason}>
      {VERDICTS[verdict]}
    </Badge>
  );
}

export function BypassedBadge() {
  return (
    <Badge tone="bad" icon={ShieldOff} hint="It ran in a session that used the gateway, which saw no model ask for it.">
      Bypassed
    </Badge>
  );
}

export function FailedBadge() {
  return (
    <Badge tone="bad" icon={CircleX}>
      Failed
    </Badge>
  );
}

export function SecretsBadge({ count }: { count: number }) {
  return (
    <Badge tone="bad" icon={KeyRound} hint="Redacted before it was stored.">
      {plural(count, "secret")}
    </Badge>
  );
}

export function SeverityBadge({ severity }: { severity: string }) {
  return <Badge tone={severity === "high" ? "bad" : severity === "medium" ? "warn" : "neutral"}>{severity}</Badge>;
}
