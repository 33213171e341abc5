import { head } from "@/lib/format";
import { Absent } from "@/ui/Card";
import { CopyButton } from "@/ui/Copy";
import { Link } from "@/ui/Link";

const SHOWN_LENGTH = 500;

/** An id or digest: cut to fit, copied whole. */
export function Identifier({ what, value, to }: { what: string; value?: string | null; to?: string | null }) {
  if (!value) return <Absent />;
  const shown = head(value, SHOWN_LENGTH);
  return (
    <span className="flex min-w-0 items-center gap-1">
      <span className="code truncate" title={shown}>
        {to ? (
          <Link to={to} className="link">
            {shown}
          </Link>
        ) : (
          shown
        )}
      </span>
      <CopyButton what={what} text={value} />
    </span>
  );
}
