import type { TimeRange } from "@/lib/time";
import { href } from "@/lib/url";
import { Card } from "@/ui/Card";
import { Link } from "@/ui/Link";
import { COUNTED, type Counted, rowsBehind } from "@/values/counts";
import { PROVIDERS } from "@/values/labels";
import type { OverviewData } from "./query";
import { Totals } from "./Totals";

/** What only the gateway or the tap can count. A 0 would mean nothing where neither is in use. */
export function Relays({ data, range }: { data: OverviewData; range: TimeRange }) {
  const { counts } = data.overview;
  const calls = (counted: Counted, value: number, note: string, label = COUNTED[counted]) => ({
    ...{ label, value, note },
    to: rowsBehind(counted, range),
  });
  const ofGateway = [
    calls("BYPASSED", counts.bypassed, "Ran, and no model asked"),
    { label: "Requests", value: counts.requests, to: href("/requests", range), note: "To models" },
    calls("TOOL_CALLS", counts.toolCalls, "Calls seen asked for", "Intents"),
  ];
  const whereSeen = [
    calls("INFERRED", counts.inferred, "Paired without an id"),
    calls("OVERFLOWED", counts.overflowed, "The model got a pointer"),
  ];
  const totals = [...(counts.requests || counts.toolCalls ? ofGateway : []), ...whereSeen.filter(({ value }) => value)];
  const gemini = (["gemini", "vertex"] as const)
    .filter((provider) => data[provider].nodes.length)
    .map((provider) => (
      <Link
        key={provider}
        to={href("/requests", { ...range, provider })}
        title="Each shows which tools Gemini would refuse, and why"
        className="link"
      >
        {PROVIDERS[provider]} requests
      </Link>
    ));
  return (
    totals.length > 0 && (
      <Card title="Gateway and tap" actions={gemini}>
        <Totals totals={totals} />
      </Card>
    )
  );
}
