import { useQuery } from "@tanstack/react-query";
import { Hourglass, ShieldAlert, ShieldCheck } from "lucide-react";
import { request } from "@/api/client";
import { graphql } from "@/api/graphql";
import { formatCount } from "@/lib/format";
import { Badge } from "@/ui/Badge";
import { Absent, Fact } from "@/ui/Card";
import { Link } from "@/ui/Link";
import { Time } from "@/values/Time";

const SealQuery = graphql(`
  query Seal($id: ID!) { toolCall(id: $id) { seal { state entry reason adoptedAt checkpoint { size rootHash } } } }
`);
const PENDING_POLL_MS = 1000;

/** It has a query of its own, as a new call is sealed a moment after its page opens. */
export function SealFact({ callId }: { callId: string }) {
  const { data: seal } = useQuery({
    queryKey: ["seal", callId],
    queryFn: async ({ signal }) => (await request(SealQuery, { id: callId }, signal)).toolCall?.seal ?? null,
    refetchInterval: ({ state }) => state.data?.state === "PENDING" && PENDING_POLL_MS,
  });
  return (
    <Fact label="Journal" wide>
      {!seal && <Absent />}
      {seal?.state === "PENDING" && <Badge icon={Hourglass}>Being sealed</Badge>}
      {seal?.state === "UNPROVEN" && (
        <>
          <Badge tone="bad" icon={ShieldAlert}>
            Unproven
          </Badge>
          <Link to="/integrity" className="link">
            The journal does not vouch for this call as it is shown
          </Link>
        </>
      )}
      {seal?.checkpoint && (
        <>
          <Badge tone="good" icon={ShieldCheck}>
            Sealed
          </Badge>
          <span className="text-muted">
            as entry {formatCount(seal.entry ?? 0)}
            {seal.reason !== "recorded" && ` (${seal.reason})`}, under
          </span>
          <Link to="/integrity" className="link" title={`Root ${seal.checkpoint.rootHash}`}>
            checkpoint {formatCount(seal.checkpoint.size)}
          </Link>
        </>
      )}
      {seal?.adoptedAt && (
        <span className="text-muted">
          · Older than the journal, and proven only since <Time at={seal.adoptedAt} />
        </span>
      )}
    </Fact>
  );
}
