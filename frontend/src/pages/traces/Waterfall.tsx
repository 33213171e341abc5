import { Bot, GitFork, type LucideIcon, ShieldCheck, Webhook, Wrench } from "lucide-react";
import { useMemo } from "react";
import { Link } from "react-router";
import { graphql, type ResultOf, type Schema } from "@/api/graphql";
import { formatDuration } from "@/lib/format";
import { secondStyle } from "@/lib/time";
import { reveal } from "@/pages/conversations/position";
import { Badge, MARKS, type Tone } from "@/ui/Badge";
import { type Column, DataTable, RowLink } from "@/ui/DataTable";
import { Duration } from "@/values/amounts";
import { Time } from "@/values/Time";
import { foldedScale, type Interval } from "./scale";

export const SpanFields = graphql(`
  fragment SpanFields on Span { id kind name status start durationMs parentId callId requestId artifactId }
`);

type Span = ResultOf<typeof SpanFields>;

export const SPAN_KINDS: Record<Schema<"SpanKind">, { label: string; tone: Tone; icon: LucideIcon }> = {
  MODEL: { label: "Model", tone: "accent", icon: Bot },
  TOOL: { label: "Tool", tone: "good", icon: Wrench },
  SPAWN: { label: "Sub-agent", tone: "good", icon: GitFork },
  GOVERNANCE: { label: "Decision", tone: "neutral", icon: ShieldCheck },
  HOOK: { label: "Hook event", tone: "neutral", icon: Webhook },
};

const TROUBLE: Partial<Record<Schema<"SpanStatus">, { label: string; tone: Tone }>> = {
  WARN: { label: "Warned", tone: "warn" },
  DENY: { label: "Denied", tone: "bad" },
  ERROR: { label: "Error", tone: "bad" },
  PENDING: { label: "Not run", tone: "neutral" },
};

const DEEPEST = 6;

function intervalOf(span: Span): Interval {
  const start = Date.parse(span.start);
  return { start, end: start + (span.durationMs ?? 0) };
}

/** Each span beneath its parent, if that is on this page, and otherwise in time order. */
function nested(spans: Span[]): (Span & { depth: number })[] {
  const ids = new Set(spans.map((span) => span.id));
  const children = Map.groupBy(spans, (span) => (span.parentId && ids.has(span.parentId) ? span.parentId : null));
  const under = (id: string | null, depth: number): (Span & { depth: number })[] =>
    (children.get(id) ?? []).flatMap((span) => [{ ...span, depth }, ...under(span.id, depth + 1)]);
  return under(null, 0);
}

export function Waterfall({ spans, linked }: { spans: Span[]; linked: string | null }) {
  const rows = useMemo(() => nested(spans), [spans]);
  const columns = useMemo((): Column<(typeof rows)[number]>[] => {
    const scale = foldedScale(spans.map(intervalOf));
    return [
      { header: "Time", width: 5.5, hideBelow: "sm", cell: (span) => <Time at={span.start} style={secondStyle} /> },
      { header: "Span", cell: (span) => <SpanName span={span} depth={span.depth} isLinked={span.id === linked} /> },
      { header: "Time line", cell: (span) => <Bar span={span} scale={scale} /> },
      {
        header: "Duration",
        width: 5.5,
        numeric: true,
        hideBelow: "sm",
        cell: (span) => (span.durationMs === null ? "" : <Duration value={span.durationMs} />),
      },
      {
        header: "Result",
        width: 5.25,
        cell: ({ artifactId, kind }) =>
          artifactId && kind !== "GOVERNANCE" ? (
            <Link to={`/artifacts/${artifactId}`} className="link">
              Artifact
            </Link>
          ) : (
            ""
          ),
      },
    ];
  }, [spans, linked]);
  return <DataTable label="Spans" columns={columns} rows={rows} dense />;
}

function SpanName({ span, depth, isLinked }: { span: Span; depth: number; isLinked: boolean }) {
  const { icon: Icon, label, tone } = SPAN_KINDS[span.kind];
  const trouble = TROUBLE[span.status];
  const to = span.callId ? `/tool-calls/${span.callId}` : span.requestId && `/requests/${span.requestId}`;
  const text = tone === "neutral" ? "truncate font-normal text-muted" : "truncate";
  return (
    <div
      ref={isLinked ? reveal : undefined}
      aria-current={isLinked || undefined}
      className="flex items-center gap-2"
      style={{ paddingLeft: `${Math.min(depth, DEEPEST) * 1.125}rem` }}
    >
      <Icon aria-label={label} role="img" color={MARKS[tone]} />
      {to ? (
        <RowLink to={to} className={text}>
          {span.name}
        </RowLink>
      ) : (
        <span className={text}>{span.name}</span>
      )}
      {trouble && <Badge tone={trouble.tone}>{trouble.label}</Badge>}
    </div>
  );
}

function Bar({ span, scale }: { span: Span; scale: ReturnType<typeof foldedScale> }) {
  const { start, end } = intervalOf(span);
  const percent = (share: number) => `${100 * share}%`;
  const background = MARKS[(TROUBLE[span.status] ?? SPAN_KINDS[span.kind]).tone];
  return (
    <div className="relative mr-1.5 h-5">
      {scale.pauses.map((pause) => (
        <span
          key={pause.start}
          title={`Nothing ran for ${formatDuration(pause.end - pause.start)}`}
          className="absolute -inset-y-1.5 w-1 -translate-x-1.5 border-x border-dashed border-edge"
          style={{ left: percent(scale.at(pause.end)) }}
        />
      ))}
      <span
        className={
          span.durationMs === null
            ? "absolute top-1.75 size-1.5 rotate-45"
            : "absolute top-1.25 h-2.5 min-w-0.5 rounded-xs"
        }
        style={{
          background,
          left: percent(scale.at(start)),
          width: span.durationMs === null ? undefined : percent(scale.at(end) - scale.at(start)),
        }}
      />
    </div>
  );
}
