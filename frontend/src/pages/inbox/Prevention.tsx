import { Scale } from "lucide-react";
import type { ReactNode } from "react";
import { graphql, type ResultOf } from "@/api/graphql";
import { href, type Params } from "@/lib/url";
import { Link } from "@/ui/Link";
import { riskLabel } from "@/values/risks";
import type { Item } from "./item";

export const Preventable = graphql("fragment Preventable on ToolCall { risks effects { kind target } }");

type Props = {
  item: Item;
  tool: string | null;
  server: string | null;
  project: string | null;
  call: ResultOf<typeof Preventable> | null;
  isInInput: boolean;
};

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

function offerFor({ item: { kind, subject }, tool, server, project, call, isInInput }: Props): ReactNode {
  const ofRisk = (risk?: string) => risk && draft(`denies “${riskLabel(risk)}”`, { risk, project });
  const ofEffect = (effect: "HOST" | "READ", verb: string) => {
    const target = call?.effects.find((one) => one.kind === effect)?.target;
    return target && draft(`denies ${verb} ${target}`, { effect: effect.toLowerCase(), target });
  };
  // A rule sees one call and no sequence, so it has to stop the call that sent.
  if (subject === "secret-then-send") return ofRisk(call?.risks[0]) ?? ofEffect("HOST", "contact with");
  if (kind === "risk") return ofRisk(subject ?? undefined);
  if (kind === "tool-changed") return tool && draft("denies this tool", { tool: server ? `${server}.${tool}` : tool });
  if (kind !== "secret") return null;
  if (!isInInput) return ofRisk(call?.risks.find((risk) => risk === "credential-file")) ?? ofEffect("READ", "reading");
  return (
    <>
      <code className="code">mode = "deny"</code> under <code className="code">[governance.secret_scan]</code> stops
      calls that have a secret in their input.
    </>
  );
}

const draft = (what: string, conditions: Params) => (
  <>
    To prevent this:{" "}
    <Link to={href("/rules", { mode: "deny", ...conditions })} className="link underline">
      try a rule that {what}
    </Link>
  </>
);
