import { href } from "@/lib/url";
import { Link } from "@/ui/Link";
import { Person } from "@/values/Person";
import { Time } from "@/values/Time";

type Props = {
  user: string;
  client: string | null;
  machine: string | null;
  lastReportedAt: string;
  endedAt: string | null;
};

/** A silence, as the evidence of an item in the inbox. */
export function SilenceEvidence({ user, client, machine, lastReportedAt, endedAt }: Props) {
  return (
    <article aria-label="Evidence" className="space-y-2 border-t px-4 py-3">
      <header className="flex flex-wrap items-center gap-x-2 gap-y-1 wrap-anywhere">
        <span className="font-medium">{machine ?? "Unknown machine"}</span>
        <Person user={user} client={client} />
        <Link to={href("/devices", { user })} className="link ml-auto">
          Their devices
        </Link>
      </header>
      <p>
        Nothing came after <Time at={lastReportedAt} />
        {endedAt && (
          <>
            , until <Time at={endedAt} />
          </>
        )}
        .
      </p>
    </article>
  );
}
