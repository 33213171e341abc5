import { Dot, type Mark } from "@/ui/Badge";

export type Series = { label: string; tone: Mark };

export const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

export function Legend({ series }: { series: readonly Series[] }) {
  return series.map(({ label, tone }) => (
    <span key={label} className="ml-1 flex items-center gap-1.5 text-xs text-muted">
      <Dot tone={tone} />
      {label}
    </span>
  ));
}
