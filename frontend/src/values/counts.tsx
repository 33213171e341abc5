import type { Schema } from "@/api/graphql";
import { formatCount } from "@/lib/format";
import { href, type Params } from "@/lib/url";
import { Link } from "@/ui/Link";

export type Counted = Schema<"CallCount">;

export const COUNTED: Record<Counted, string> = {
  CALLS: "All calls",
  TOOL_CALLS: "Intents (asked via the gateway)",
  EXECUTED: "Executed (attested or not)",
  INTENDED: "Intended",
  ATTESTED: "Executed and attested",
  UNATTESTED: "Unattested",
  RAN: "Ran",
  NOT_RUN: "Not run",
  RUN_UNKNOWN: "May have run",
  JUDGED: "Judged",
  UNJUDGED: "Unjudged",
  BYPASSED: "Bypassed the gateway",
  INFERRED: "Inferred joins",
  WITH_SECRETS: "With secrets",
  RISKY: "Risky",
  FILE_CHANGES: "Changed files",
  COMMANDS: "Commands",
  HOST_CALLS: "Named a host",
  PACKAGE_CALLS: "Named a package",
  DENIED: "Denied",
  WARNED: "Warned",
  FAILED: "Failed",
  ARTIFACTS: "Artifacts",
  FILES: "File results",
  CARDS: "Cards",
  OVERFLOWED: "Overflowed",
};

const PAGES: Partial<Record<Counted, string>> = { CALLS: "/tool-calls", COMMANDS: "/commands", FILE_CHANGES: "/files" };
const RESULTS: Counted[] = ["ARTIFACTS", "FILES", "CARDS", "OVERFLOWED"];

/** The list of the rows behind a count. The server counts and filters by the same definition. */
export function rowsBehind(counted: Counted, within: Params) {
  const page = PAGES[counted];
  if (page) return href(page, within);
  const isResult = RESULTS.includes(counted);
  return href(isResult ? "/artifacts" : "/tool-calls", { ...within, counted, showAll: isResult });
}

export function CountLink({ value, counted, within }: { value: number; counted: Counted; within: Params }) {
  if (!value) return <span className="text-muted">0</span>;
  return (
    <Link to={rowsBehind(counted, within)} className="link inline-block min-w-6">
      {formatCount(value)}
    </Link>
  );
}
