import { Link, useSearchParams } from "react-router";
import { href } from "@/lib/url";

/** Ids are in time order, so the page around the highest one is the last. */
const PAST_THE_END = "ffffffff-ffff-ffff-ffff-ffffffffffff";

/** Where a long dialogue or trace is opened: after a cursor, or else around the entry that `anchor` names. */
export function usePosition(anchor: string) {
  const [params] = useSearchParams();
  const around = params.get(anchor);
  return { after: params.get("after"), around: around === "last" ? PAST_THE_END : around };
}

export function Jumps({ anchor, atStart, atEnd }: { anchor: string; atStart: boolean; atEnd: boolean }) {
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
