import { graphql, type ResultOf } from "@/api/graphql";
import { formatCompact, formatCost, plural } from "@/lib/format";

export const UsageFields = graphql(
  "fragment UsageFields on Counts { requests tokens unmeteredRequests costMicrodollars unpricedRequests }",
);

type Usage = Omit<ResultOf<typeof UsageFields>, "requests">;

/** A total that may be unknown or partial. `note` says why, or what it leaves out. */
export type Total = { figure: string | null; note?: string };

function total(figure: string | null, leftOut: number, lacking: string): Total {
  if (!leftOut) return figure ? { figure } : { figure, note: "No token counts were reported" };
  const some = `${plural(leftOut, "request")} without ${lacking}`;
  return figure ? { figure: `≥ ${figure}`, note: `Leaves out ${some}` } : { figure, note: some };
}

export function costOf(usage: Usage): Total {
  const known = usage.costMicrodollars === null ? null : formatCost(usage.costMicrodollars / 1e6);
  return total(known, usage.unpricedRequests, "a price");
}

export const tokensOf = (usage: Usage) =>
  total(usage.tokens ? formatCompact(usage.tokens) : null, usage.unmeteredRequests, "a token count");

/** In a cell the note is a hint; `explained` writes it out. */
export function TotalValue({ figure, note, explained }: Total & { explained?: boolean }) {
  return (
    <>
      <span title={note} className={figure ? undefined : "text-muted"}>
        {figure ?? "Unknown"}
      </span>
      {explained && note && <span className="w-full text-xs text-muted">{note}</span>}
    </>
  );
}
