import type { ReactNode } from "react";
import { MARKS } from "@/ui/Badge";
import { Link } from "@/ui/Link";
import { type Series, sum } from "./series";

export type Rank = { label: ReactNode; to: string; values: number[]; figure: ReactNode };

/** Horizontal bars, each a link to its rows. */
export function Ranking({ series, ranks }: { series: readonly Series[]; ranks: Rank[] }) {
  const longest = Math.max(...ranks.map((rank) => sum(rank.values)));
  if (!(longest > 0)) return <p className="px-4 py-3 text-muted">None in this time range.</p>;
  return (
    <ol className="p-2">
      {ranks
        .filter((rank) => sum(rank.values) > 0)
        .map((rank, index) => (
          <li key={index}>
            <Link
              to={rank.to}
              className="grid h-7 grid-cols-[minmax(0,5fr)_minmax(0,4fr)_4.5rem] items-center gap-3 rounded-md px-2 hover:bg-raised"
            >
              <span className="truncate">{rank.label}</span>
              <span className="flex h-2 gap-px">
                {series.map(({ label, tone }, part) => (
                  <span
                    key={label}
                    className="rounded-xs"
                    style={{ width: `${(100 * (rank.values[part] ?? 0)) / longest}%`, background: MARKS[tone] }}
                  />
                ))}
              </span>
              <span className="text-right tabular-nums">{rank.figure}</span>
            </Link>
          </li>
        ))}
    </ol>
  );
}
