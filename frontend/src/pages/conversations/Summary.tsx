import { type ReactNode, useState } from "react";
import { graphql, type ResultOf } from "@/api/graphql";
import { formatCount } from "@/lib/format";
import { href } from "@/lib/url";
import { Badge } from "@/ui/Badge";
import { Card } from "@/ui/Card";
import { Link } from "@/ui/Link";
import { CallFlags, CallLine } from "@/values/call";
import { callsWith, EFFECTS_CAVEAT } from "@/values/effects";
import { FilePath } from "@/values/FilePath";

export const SummaryFields = graphql(
  `fragment SummaryFields on Conversation {
    id
    summary {
      isPartial hosts packages
      files { path changes deleted lastCallId }
      riskyCalls { ...CallLine }
      sentAfterSecret { ...CallLine }
    }
  }`,
  [CallLine],
);

const ROW = "flex min-h-7 items-center gap-2 rounded-md px-2 hover:bg-raised";
const AT_FIRST = 6;

/** What a conversation changed and risked. Each line leads to its step. */
export function Summary({ conversation: { id, summary } }: { conversation: ResultOf<typeof SummaryFields> }) {
  const step = (callId: string) => href(`/conversations/${id}`, { step: callId });
  const risky = new Map([...summary.riskyCalls, ...summary.sentAfterSecret].map((call) => [call.id, call]));
  const risks = [...risky.values()]
    .sort((a, b) => a.id.localeCompare(b.id))
    .map((call) => (
      <Link key={call.id} to={step(call.id)} className={`${ROW} flex-wrap gap-y-0 py-1`}>
        <span className="code min-w-0 flex-[1_1_12rem] truncate">{call.inputSummary ?? call.tool}</span>
        <CallFlags call={call} />
      </Link>
    ));
  const files = summary.files.map(({ path, changes, deleted, lastCallId }, index) => (
    <Link key={index} to={step(lastCallId)} className={ROW}>
      <FilePath path={path} />
      {deleted && <Badge tone="bad">Deleted</Badge>}
      {changes > 1 && <span className="text-xs text-muted">×{formatCount(changes)}</span>}
    </Link>
  ));
  const reached = (["HOST", "PACKAGE"] as const).flatMap((kind) =>
    (kind === "HOST" ? summary.hosts : summary.packages).map((name) => (
      <Link key={kind + name} to={callsWith(kind, name, { conversationId: id })} className={ROW}>
        <span className="code truncate">{name}</span>
      </Link>
    )),
  );
  const isEmpty = !risks.length && !files.length && !reached.length;
  return (
    <Card
      title="Changed and risked"
      detail={
        <span title={EFFECTS_CAVEAT}>
          as its calls' inputs say{summary.isPartial && "; this is only part of a long conversation"}
        </span>
      }
    >
      <div className="divide-y">
        {isEmpty && (
          <p className="px-4 py-3 text-muted">
            No call names a risk, a changed file, a host or a package. What a script does inside is not seen.
          </p>
        )}
        <Part title="Risky calls" rows={risks} />
        <Part title="Files changed" rows={files} columns />
        <Part title="Hosts and packages" rows={reached} columns />
      </div>
    </Card>
  );
}

function Part({ title, rows, columns }: { title: string; rows: ReactNode[]; columns?: boolean }) {
  const [isWhole, setWhole] = useState(rows.length <= AT_FIRST + 2);
  if (!rows.length) return null;
  return (
    <section aria-label={title} className="flex gap-x-2 p-2 max-sm:flex-col">
      <h3 className="w-40 shrink-0 px-2 leading-7 text-muted">
        {title} <span className="font-semibold text-ink">{formatCount(rows.length)}</span>
      </h3>
      <div className={`grid min-w-0 flex-1 grid-cols-1 ${columns ? "lg:grid-cols-2" : ""}`}>
        {isWhole ? rows : rows.slice(0, AT_FIRST + (columns ? 1 : 0))}
        {!isWhole && (
          <button type="button" onClick={() => setWhole(true)} className={`${ROW} text-accent`}>
            Show all {formatCount(rows.length)}
          </button>
        )}
      </div>
    </section>
  );
}
