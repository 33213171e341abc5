import { useGraph } from "@/api/client";
import { graphql } from "@/api/graphql";
import { formatCount } from "@/lib/format";
import { useProject } from "@/lib/project";
import { Badge } from "@/ui/Badge";

const REFRESH_MS = 30_000;

const OpenItemsQuery = graphql(
  "query OpenItems($project: String) { reviewCount(status: OPEN, filter: { project: $project }) { count isCapped } }",
);

/** How many items wait in the inbox. */
export function OpenItems() {
  const open = useGraph(OpenItemsQuery, { project: useProject() }, { refetchInterval: REFRESH_MS }).data?.reviewCount;
  if (!open?.count) return null;
  return (
    <Badge tone="accent" hint="Open items">
      {formatCount(open.count)}
      {open.isCapped && "+"}
    </Badge>
  );
}
