import { ChevronLeft, ChevronRight } from "lucide-react";
import { useSearchParams } from "react-router";
import { plural } from "@/lib/format";
import { href, type Params } from "@/lib/url";
import { Button } from "@/ui/Button";
import { Link, useGo } from "@/ui/Link";

/** Ids are in time order, so the page around the highest one is the last. */
const PAST_THE_END = "ffffffff-ffff-ffff-ffff-ffffffffffff";

/** Where a long dialogue or trace is opened: beside a cursor, or else around the entry that `anchor` names. */
export function usePosition(anchor: string) {
  const [params] = useSearchParams();
  const around = params.get(anchor);
  return {
    after: params.get("after"),
    before: params.get("before"),
    around: around === "last" ? PAST_THE_END : around,
  };
}

type Page = { nodes: { id: string }[]; pageInfo: { hasNextPage: boolean } };

/** A page of steps or spans, and the first of them all. An entry's id is also its cursor. */
export type Stretch = { page: Page; opening: Pick<Page, "nodes"> };

export const endsOf = ({ page, opening }: Stretch) => ({
  atStart: page.nodes[0]?.id === opening.nodes[0]?.id,
  atEnd: !page.pageInfo.hasNextPage,
});

/** Goes either way from any page, also from one that a link opened. */
export function TwoWayPager({ noun, ...stretch }: Stretch & { noun: string }) {
  const navigate = useGo();
  const { nodes } = stretch.page;
  const { atStart, atEnd } = endsOf(stretch);
  const go = (cursor: Params) => navigate(href(".", cursor));
  if (atStart && atEnd)
    return nodes.length > 0 && <p className="border-t px-4 py-2 text-muted">{plural(nodes.length, noun)}</p>;
  return (
    <nav aria-label="Pages" className="flex items-center gap-2 border-t px-4 py-2">
      <span className="mr-auto text-muted">{plural(nodes.length, noun)} on this page</span>
      <Button disabled={atStart} onClick={() => go({ before: nodes[0]?.id })}>
        <ChevronLeft />
        Previous
      </Button>
      <Button disabled={atEnd} onClick={() => go({ after: nodes.at(-1)?.id })}>
        Next
        <ChevronRight />
      </Button>
    </nav>
  );
}

export function Jumps({ anchor, ...stretch }: Stretch & { anchor: string }) {
  const { atStart, atEnd } = endsOf(stretch);
  return (
    <>
      {!atStart && (
        <Link to="." className="link">
          Go to the start
        </Link>
      )}
      {!atEnd && (
        <Link to={href(".", { [anchor]: "last" })} className="link ml-2">
          Go to the end
        </Link>
      )}
    </>
  );
}

/** As a ref, brings the entry that a link names into view. */
export const reveal = (element: Element | null) => element?.scrollIntoView({ block: "center" });
