import { Ranking } from "@/charts/Ranking";
import { formatCount } from "@/lib/format";
import type { Params } from "@/lib/url";
import { Card } from "@/ui/Card";
import { rowsBehind } from "@/values/counts";

export function CallRanking({ makers }: { makers: { label: string; within: Params; counts: { calls: number } }[] }) {
  const ranks = makers.map(({ label, within, counts: { calls } }) => ({
    label,
    to: rowsBehind("CALLS", within),
    values: [calls],
    figure: formatCount(calls),
  }));
  return (
    <Card title="Most tool calls">
      <Ranking series={[{ label: "Calls", tone: "accent" }]} ranks={ranks} />
    </Card>
  );
}
