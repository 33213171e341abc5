import { formatCount } from "@/lib/format";
import { Figure } from "./Figure";

export type Total = { label: string; value: number; to: string; note: string };

export function Totals({ totals }: { totals: Total[] }) {
  return (
    <div className="grid grid-cols-[repeat(auto-fit,minmax(8.5rem,1fr))] gap-1 p-2">
      {totals.map(({ label, value, to, note }) => (
        <Figure key={label} to={value ? to : null} className="rounded-md px-2 py-1.5" hover="hover:bg-raised">
          <span className="block text-xs text-muted">{label}</span>
          <data value={value} className="block text-lg font-semibold tracking-tight">
            {formatCount(value)}
          </data>
          <span className="block text-xs text-muted">{note}</span>
        </Figure>
      ))}
    </div>
  );
}
