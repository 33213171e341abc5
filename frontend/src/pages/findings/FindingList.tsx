import { ShieldCheck } from "lucide-react";
import { useState } from "react";
import { graphql, type ResultOf } from "@/api/graphql";
import { formatCount } from "@/lib/format";
import { Card } from "@/ui/Card";
import { Link } from "@/ui/Link";
import { SeverityBadge } from "@/values/badges";

export const FindingFields = graphql(`
  fragment FindingFields on Finding { id scanner rule severity pointer redacted fingerprint subject }
`);

const AT_FIRST = 8;

/** The findings in one call or request. */
export function FindingList({ findings }: { findings: ResultOf<typeof FindingFields>[] }) {
  const [all, setAll] = useState(false);
  const shown = all ? findings : findings.slice(0, AT_FIRST);
  return (
    <Card title="Findings" detail={findings.length > 0 && formatCount(findings.length)}>
      {findings.length === 0 && (
        <p className="flex items-center gap-2 px-4 py-3 text-muted">
          <ShieldCheck className="text-good" />
          The scanners found nothing.
        </p>
      )}
      <ul className="divide-y">
        {shown.map((finding) => (
          <li key={finding.id} className="px-4 py-2.5">
            <div className="flex flex-wrap items-center gap-x-2">
              <SeverityBadge severity={finding.severity} />
              <span className="font-medium wrap-anywhere">{finding.rule}</span>
              {finding.fingerprint && (
                <Link to={`/findings/${finding.fingerprint}`} className="link ml-auto">
                  Every occurrence
                </Link>
              )}
            </div>
            <p className="mt-0.5 text-muted wrap-anywhere">
              {finding.redacted ? "Redacted" : "Flagged"} by the {finding.scanner} scanner in the {finding.subject}{" "}
              {finding.pointer && (
                <>
                  at <code className="code text-ink">{finding.pointer}</code>
                </>
              )}
            </p>
          </li>
        ))}
      </ul>
      {shown.length < findings.length && (
        <button type="button" className="link w-full border-t px-4 py-2 text-left" onClick={() => setAll(true)}>
          Show all {formatCount(findings.length)}
        </button>
      )}
    </Card>
  );
}
