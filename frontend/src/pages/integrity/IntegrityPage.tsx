import { ShieldAlert, ShieldCheck } from "lucide-react";
import { useGraph } from "@/api/client";
import { graphql, type ResultOf } from "@/api/graphql";
import { formatCount } from "@/lib/format";
import { Badge } from "@/ui/Badge";
import { Card, Fact, Facts } from "@/ui/Card";
import { CopyButton, Snippet } from "@/ui/Copy";
import { Link } from "@/ui/Link";
import { Page } from "@/ui/Page";
import { Loaded, Notice } from "@/ui/states";
import { Time } from "@/values/Time";

const IntegrityQuery = graphql(`
  query Integrity {
    integrity {
      key otherKeys doubt
      checkpoint { size sealedAt note }
      lastVerification { at entries faultCount faults }
    }
  }
`);

type Integrity = ResultOf<typeof IntegrityQuery>["integrity"];

export function Component() {
  const query = useGraph(IntegrityQuery, {});
  return (
    <Page title="Integrity" summary="Every write goes into a signed journal, by which any later edit can be found.">
      <Loaded query={query}>
        {({ integrity }) => (
          <>
            {integrity.doubt && <Notice tone="bad">The journal proves nothing just now: {integrity.doubt}.</Notice>}
            <LastVerification verification={integrity.lastVerification} />
            <div className="grid gap-4 xl:grid-cols-2">
              <LatestCheckpoint checkpoint={integrity.checkpoint} />
              <Keys own={integrity.key} others={integrity.otherKeys} />
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function LastVerification({ verification }: { verification: Integrity["lastVerification"] }) {
  const unlisted = verification ? verification.faultCount - verification.faults.length : 0;
  return (
    <Card title="Last verification">
      {verification && (
        <Facts className="border-b sm:grid-cols-4">
          <Fact label="Outcome">
            {verification.faultCount ? (
              <Badge tone="bad" icon={ShieldAlert}>
                {formatCount(verification.faultCount)} {verification.faultCount === 1 ? "fault" : "faults"}
              </Badge>
            ) : (
              <Badge tone="good" icon={ShieldCheck}>
                Sound
              </Badge>
            )}
          </Fact>
          <Fact label="When">
            <Time at={verification.at} />
          </Fact>
          <Fact label="Entries checked">{formatCount(verification.entries)}</Fact>
        </Facts>
      )}
      {!!verification?.faultCount && (
        <ul aria-label="Faults" className="grid gap-1 border-b px-4 py-3 wrap-anywhere *:first-letter:uppercase">
          {verification.faults.map((fault) => (
            <Fault key={fault} text={fault} />
          ))}
          {unlisted > 0 && <li className="text-muted">And {formatCount(unlisted)} more, which the command prints.</li>}
        </ul>
      )}
      <div className="grid gap-2 px-4 py-3">
        <p className="text-muted">
          {!verification && "None has run yet. "}On the server's machine, this compares every row with the journal:
        </p>
        <Snippet text="toolledger verify" />
      </div>
    </Card>
  );
}

/** A fault is a sentence. The call or conversation that it names becomes a link, unless that was removed. */
function Fault({ text }: { text: string }) {
  const [, before, noun, id, after] =
    /^(.*?the (call|conversation) )([0-9a-f-]{36})(?!, last written)(.*)$/.exec(text) ?? [];
  if (!id) return <li>{text}</li>;
  return (
    <li>
      {before}
      <Link to={`/${noun === "call" ? "tool-calls" : "conversations"}/${id}`} className="link">
        {id}
      </Link>
      {after}
    </li>
  );
}

function LatestCheckpoint({ checkpoint }: { checkpoint: Integrity["checkpoint"] }) {
  if (!checkpoint) {
    return (
      <Card title="Latest checkpoint">
        <p className="px-4 py-3 text-muted">There is none.</p>
      </Card>
    );
  }
  return (
    <Card title="Latest checkpoint">
      <Facts className="border-b">
        <Fact label="Entries">{formatCount(checkpoint.size)}</Fact>
        <Fact label="Signed">
          <Time at={checkpoint.sealedAt} />
        </Fact>
      </Facts>
      <div className="grid gap-2 px-4 py-3">
        <div className="flex items-start justify-between gap-3 rounded-md border bg-canvas px-3 py-2">
          <pre className="code min-w-0 whitespace-pre-wrap wrap-anywhere">{checkpoint.note}</pre>
          <CopyButton what="checkpoint" text={checkpoint.note} />
        </div>
        <p className="text-muted">Keep a copy where the database's owner cannot reach. It later shows any rollback:</p>
        <Snippet text="toolledger verify --checkpoint FILE" />
      </div>
    </Card>
  );
}

function Keys({ own, others }: { own: string; others: string[] }) {
  return (
    <Card title="Public key">
      <div className="grid gap-2 px-4 py-3">
        <Snippet text={own} what="key" />
        <p className="text-muted">Whoever has it can check a conversation's evidence file offline:</p>
        <Snippet text={`toolledger verify --evidence FILE --key ${own}`} />
        {others.length > 0 && (
          <p className="text-muted">These keys have also written. Each should be another node's, or a backup's:</p>
        )}
        {others.map((key) => (
          <Snippet key={key} text={key} what="other key" />
        ))}
      </div>
    </Card>
  );
}
