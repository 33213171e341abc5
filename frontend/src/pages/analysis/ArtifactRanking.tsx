import { Ranking } from "@/charts/Ranking";
import { Legend } from "@/charts/series";
import { formatCount } from "@/lib/format";
import type { Params } from "@/lib/url";
import { Card } from "@/ui/Card";
import { rowsBehind } from "@/values/counts";

export const RANKED = 6;

const SERIES = [
  { label: "File results", tone: "accent" },
  { label: "Cards", tone: "good" },
] as const;

type Maker = { label: string; within: Params; counts: { files: number; cards: number } };

export function ArtifactRanking({ makers }: { makers: Maker[] }) {
  const ranks = makers.map(({ label, within, counts: { files, cards } }) => ({
    label,
    to: rowsBehind("ARTIFACTS", within),
    values: [files, cards],
    figure: formatCount(files + cards),
  }));
  return (
    <Card title="Most artifacts" actions={<Legend series={SERIES} />}>
      <Ranking series={SERIES} ranks={ranks} />
    </Card>
  );
}
