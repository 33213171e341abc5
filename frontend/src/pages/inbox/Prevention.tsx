import { Scale } from "lucide-react";
import type { ReactNode } from "react";
import { href, type Params } from "@/lib/url";
import { Link } from "@/ui/Link";
import { riskLabel } from "@/values/risks";
import type { Item } from "./item";

type Props = { item: Item; tool: string | null; project: string | null; isInInput: boolean };

/** The rule that would have stopped an item's latest call. No rule can stop what nobody was asked about. */
export function Prevention(props: Props) {
  const offer = offerFor(props);
  return (
    offer && (
      <p className="flex gap-2 border-t px-4 py-2.5 wrap-anywhere">
        <Scale className="mt-0.75 text-muted" />
        <span>{offer}</span>
      </p>
    )
  );
}

function offerFor({ item: { kind, subject }, tool, project, isInInput }: Props): ReactNode {
  if (kind === "risk" && subject) {
    // A rule sees one call, and no sequence.
    const risk = subject === "secret-then-send" ? "credential-file" : subject;
    return draft(`denies “${riskLabel(risk)}”`, { risk, project });
  }
  if (kind === "tool-changed" && tool) return draft("denies this tool", { tool });
  if (kind === "secret" && isInInput) {
    return (
      <>
        <code className="code">mode = "deny"</code> under <code className="code">[governance.secret_scan]</code> stops
        calls that have a secret in their input.
      </>
    );
  }
  return null;
}

const draft = (what: string, conditions: Params) => (
  <>
    To prevent this:{" "}
    <Link to={href("/rules", { mode: "deny", ...conditions })} className="link underline">
      try a rule that {what}
    </Link>
  </>
);
