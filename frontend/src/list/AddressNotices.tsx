import { head } from "@/lib/format";
import { Link } from "@/ui/Link";
import { Notice } from "@/ui/states";
import { HELD } from "./held";
import type { List } from "./useList";

const SHOWN_LENGTH = 60;

/** Where the view is not what its address says. */
export function AddressNotices({ list: { unapplied, heldSearch } }: { list: List }) {
  const unknown = unapplied.filter(([name]) => name !== HELD);
  return (
    <>
      {unknown.length > 0 && (
        <Notice tone="warn">
          Not applied, as this page does not know {unknown.length > 1 ? "them" : "it"}:{" "}
          <span className="code">{unknown.map((pair) => head(pair.join("="), SHOWN_LENGTH)).join(", ")}</span>
        </Notice>
      )}
      {unknown.length < unapplied.length && (
        <Notice tone="warn">The search is not applied: it was kept out of the address. Type it again.</Notice>
      )}
      {heldSearch && (
        <Notice role="status">
          This search may be a key, so it stays out of the address.{" "}
          {heldSearch.fingerprint && (
            <>
              The scanner has redacted it: <Link to={`/findings/${heldSearch.fingerprint}`}>see where it occurred</Link>
              .
            </>
          )}
        </Notice>
      )}
    </>
  );
}
