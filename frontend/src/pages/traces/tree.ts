import { groupBy } from "@/lib/groups";

type Node = { id: string; parentId: string | null; agentId: string | null; start: string };

/** A span, or the heading of a sub-agent whose spans have no call to stand under. */
export type Row<Span> = { id: string; depth: number; start: string } & ({ span: Span } | { agent: string });

/** Each span once: beneath its parent if that is on this page, else beneath its sub-agent, in the order of starts. */
export function nested<Span extends Node>(spans: Span[]): Row<Span>[] {
  const sorted = spans.toSorted((a, b) => Date.parse(a.start) - Date.parse(b.start));
  const children = groupBy(sorted, (span) => span.parentId);
  const ids = new Set(spans.map((span) => span.id));
  const roots = sorted.filter((span) => !span.parentId || !ids.has(span.parentId));
  const placed = new Set<string>();
  const branch = (span: Span, depth: number): Row<Span>[] => {
    if (placed.has(span.id)) return [];
    placed.add(span.id);
    const beneath = (children.get(span.id) ?? []).flatMap((child) => branch(child, depth + 1));
    return [{ id: span.id, depth, start: span.start, span }, ...beneath];
  };
  const rows = [...groupBy(roots, (span) => span.agentId ?? span)].flatMap(([agent, group]): Row<Span>[] =>
    typeof agent === "string"
      ? [
          { id: `agent ${agent}`, depth: 0, start: group[0]?.start ?? "", agent },
          ...group.flatMap((span) => branch(span, 1)),
        ]
      : branch(agent, 0),
  );
  // Spans that name each other as parents have no root.
  return [...rows, ...sorted.flatMap((span) => branch(span, 0))];
}
