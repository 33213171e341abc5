import { Bot, GitFork, type LucideIcon, ShieldCheck, Webhook, Wrench } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { graphql, type ResultOf, type Schema } from "@/api/graphql";
import { formatDuration } from "@/lib/format";
import { secondStyle } from "@/lib/time";
import { reveal } from "@/pages/conversations/position";
import { Badge, MARKS, type Tone } from "@/ui/Badge";
import { type Column, DataTable, RowLink } from "@/ui/DataTable";
import { Link } from "@/ui/Link";
import { Duration } from "@/values/amounts";
import { ToolName } from "@/values/call";
import { RunFields, UnjudgedBadge, UnusualRun } from "@/values/runs";
import { Time } from "@/values/Time";
import { foldedScale, type Interval } from "./scale";
import { nested, type Row } from "./tree";

export const SpanFields = graphql(
  `
  fragment SpanFields on Span { id kind name status start durationMs parentId callId requestId artifactId agentId call { ...RunFields tool server inputSummary execution { outcome } } }
`,
  [RunFields],
);

type Span = ResultOf<typeof SpanFields>;

export const SPAN_KINDS: Record<Schema<"SpanKind">, { label: string; tone: Tone; icon: LucideIcon }> = {
  MODEL: { label: "Model", tone: "accent", icon: Bot },
  TOOL: { label: "Tool", tone: "good", icon: Wrench },
  SPAWN: { label: "Sub-agent", tone: "good", icon: GitFork },
  GOVERNANCE: { label: "Decision", tone: "neutral", icon: ShieldCheck },
  HOOK: { label: "Hook event or transcript entry", tone: "neutral", icon: Webhook },
};

const TROUBLE: Partial<Record<Schema<"SpanStatus">, { label: string; tone: Tone }>> = {
  WARN: { label: "Warned", tone: "warn" },
  DENY: { label: "Denied", tone: "bad" },
  ERROR: { label: "Error", tone: "bad" },
};

const CANCELLED = { label: "Cancelled", tone: "warn" } as const;

const troubleOf = ({ status, call }: Span) =>
  status === "ERROR" && call?.execution?.outcome === "CANCELLED" ? CANCELLED : TROUBLE[status];

const DEEPEST = 6;

function intervalOf(span: Span): Interval {
  const start = Date.parse(span.start);
  return { start, end: start + (span.durationMs ?? 0) };
}

const ofSpan = (cell: (span: Span) => ReactNode) => (row: Row<Span>) => ("span" in row ? cell(row.span) : "");

export function Waterfall({ spans, linked }: { spans: Span[]; linked: string | null }) {
  const rows = useMemo(() => nested(spans), [spans]);
  const columns = useMemo((): Column<Row<Span>>[] => {
    const scale = foldedScale(spans.map(intervalOf));
    return [
      { header: "Time", width: 5.5, hideBelow: "sm", cell: (row) => <Time at={row.start} style={secondStyle} /> },
      {
        header: "Span",
        cell: (row) =>
          "span" in row ? (
            <SpanName span={row.span} depth={row.depth} isLinked={row.id === linked} />
          ) : (
            <AgentName agent={row.agent} />
          ),
      },
      { header: "Time line", cell: ofSpan((span) => <Bar span={span} scale={scale} />) },
      {
        header: "Duration",
        width: 5.5,
        numeric: true,
        hideBelow: "sm",
        cell: ofSpan((span) => (span.durationMs === null && !span.call ? "" : <Duration value={span.durationMs} />)),
      },
      {
        header: "Result",
        width: 5.25,
        cell: ofSpan(({ artifactId, kind }) =>
          artifactId && kind !== "GOVERNANCE" ? (
            <Link to={`/artifacts/${artifactId}`} className="link">
              Artifact
            </Link>
          ) : (
            ""
          ),
        ),
      },
    ];
  }, [spans, linked]);
  return <DataTable label="Spans" columns={columns} rows={rows} dense />;
}

function AgentName({ agent }: { agent: string }) {
  return (
    <div className="flex items-center gap-2">
      <GitFork color={MARKS.good} />
      <span className="truncate font-medium">Sub-agent {agent}</span>
    </div>
  );
}

function SpanName({ span, depth, isLinked }: { span: Span; depth: number; isLinked: boolean }) {
  const { icon: Icon, label, tone } = SPAN_KINDS[span.kind];
  const trouble = troubleOf(span);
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
          {span.call ? <ToolName {...span.call} /> : span.name}
        </RowLink>
      ) : (
        <span className={text}>{span.name}</span>
      )}
      {span.call && <span className="code min-w-0 flex-1 truncate text-muted">{span.call.inputSummary}</span>}
      {trouble && span.call?.ran !== "NO" && <Badge tone={trouble.tone}>{trouble.label}</Badge>}
      {span.call && span.status === "DENY" && span.call.ran === "YES" && <Badge tone="bad">Ran anyway</Badge>}
      {span.call && <UnusualRun call={span.call} />}
      {span.call && <UnjudgedBadge call={span.call} />}
    </div>
  );
}

function Bar({ span, scale }: { span: Span; scale: ReturnType<typeof foldedScale> }) {
  const { start, end } = intervalOf(span);
  const percent = (share: number) => `${100 * share}%`;
  const isUnseen = span.status === "PENDING" || span.status === "NOT_RUN";
  const background = MARKS[isUnseen ? "neutral" : (troubleOf(span) ?? SPAN_KINDS[span.kind]).tone];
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
