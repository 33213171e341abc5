import { ChevronLeft, ChevronRight } from "lucide-react";
import { useLocation, useSearchParams } from "react-router";
import { plural } from "@/lib/format";
import { withParams } from "@/lib/url";
import { Button } from "@/ui/Button";

export type PageInfo = { hasNextPage: boolean; endCursor: string | null };

/** `isStale` while the rows in view are not yet those of the address. */
type Props = { rows: number; noun?: string; pageInfo: PageInfo; isStale?: boolean };

/** Keyset paging. The cursor is in the URL; those of the earlier pages are in the history entry. */
export function Pager({ rows, noun = "row", pageInfo, isStale }: Props) {
  const [params, setParams] = useSearchParams();
  const earlier: (string | null)[] = useLocation().state?.earlier ?? [];
  const after = params.get("after");
  const go = (cursor: string | null | undefined, trail: typeof earlier) =>
    setParams(withParams({ after: cursor }, params), { state: { earlier: trail } });

  if (!after && !pageInfo.hasNextPage)
    return rows > 0 && <p className="border-t px-4 py-2 text-muted">{plural(rows, noun)}</p>;
  return (
    <nav aria-label="Pages" className="flex items-center gap-2 border-t px-4 py-2">
      <span className="mr-auto text-muted">{plural(rows, noun)} on this page</span>
      <Button disabled={!after} onClick={() => go(earlier.at(-1), earlier.slice(0, -1))}>
        <ChevronLeft />
        {after && !earlier.length ? "First page" : "Previous"}
      </Button>
      <Button
        disabled={!pageInfo.hasNextPage}
        aria-disabled={isStale}
        onClick={() => isStale || go(pageInfo.endCursor, [...earlier, after])}
      >
        Next
        <ChevronRight />
      </Button>
    </nav>
  );
}
