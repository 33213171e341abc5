import type { Schema } from "@/api/graphql";

export const STATES: Record<Schema<"CallState">, string> = {
  EXECUTED: "Executed",
  INTENDED: "Intended",
  UNATTESTED: "Unattested",
};

export const STATE_MEANINGS: Record<Schema<"CallState">, string> = {
  EXECUTED: "The gateway saw the model ask for this call, and it was reported as run.",
  INTENDED: "This call was asked for, and nothing reported it as run.",
  UNATTESTED: "This call ran, but the gateway saw no model ask for it.",
};

export const RAN: Record<Schema<"Ran">, string> = { YES: "Ran", NO: "Not run", UNKNOWN: "May have run" };

export const SOURCES: Record<Schema<"Source">, string> = {
  IN_PROCESS: "In process",
  PROXY: "MCP tap",
  HOOK: "Hook",
  GATEWAY_HISTORY: "Gateway history",
  TRANSCRIPT: "Transcript",
  TELEMETRY: "OpenTelemetry",
};

export const VANTAGES: Record<Schema<"Vantage">, string> = {
  GATEWAY: "Gateway",
  HOOK: "Hook",
  PROXY: "MCP tap",
  IN_PROCESS: "In process",
  TRANSCRIPT: "Transcript",
  TELEMETRY: "OpenTelemetry",
};

export const CORRELATIONS: Record<Schema<"Correlation">, string> = { EXACT: "Exact", INFERRED: "Inferred" };

export const VERDICTS: Record<Schema<"Verdict">, string> = {
  ALLOW: "Allowed",
  WARN: "Warned",
  ASK: "Asked",
  DENY: "Denied",
};

export const KINDS: Record<Schema<"ArtifactKind">, string> = {
  FILE: "File",
  CARD: "Card",
  UI: "Interface",
  BODY: "Structured body",
};

export const WHY_MISSING: Record<Schema<"BodyMissing">, string> = {
  SUPERSEDED: "A better copy of the same result is kept instead.",
  TOO_LARGE: "It was over the size ceiling, so only its digest and size are kept.",
  SCAN_FAILED: "A scanner failed on it, and nothing is stored unscanned.",
  EXPIRED: "It was removed for being older than the operator's age bound.",
  EVICTED: "It was removed to stay within the operator's count or byte bound.",
  NOT_SENT: "The telemetry that reported the call left it out.",
};

export const PROVIDERS: Record<string, string> = {
  anthropic: "Anthropic",
  openai: "OpenAI",
  gemini: "Gemini",
  vertex: "Vertex",
};
