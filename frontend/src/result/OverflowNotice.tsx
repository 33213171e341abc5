import { graphql, type ResultOf } from "@/api/graphql";
import { formatBytes } from "@/lib/format";
import { Link } from "@/ui/Link";
import { Notice } from "@/ui/states";

export const OverflowFields = graphql(`
  fragment OverflowFields on ToolCall {
    parentId
    artifact { retained }
    children { artifact { id retained sizeBytes } }
  }
`);

/** Leads from a pointer to the result that it stands for, and back. */
export function OverflowNotice({ call }: { call: ResultOf<typeof OverflowFields> }) {
  const whole = call.children.find((child) => child.artifact?.retained)?.artifact;
  if (whole) {
    return (
      <Notice tone="accent">
        The result was too large for the model, which got a pointer instead.{" "}
        <Link to={`/artifacts/${whole.id}`}>See the whole result ({formatBytes(whole.sizeBytes)})</Link>.
      </Notice>
    );
  }
  if (!call.artifact?.retained) return null;
  return (
    <Notice tone="accent">
      This result was too large for the model, and is kept whole here.{" "}
      {call.parentId && <Link to={`/tool-calls/${call.parentId}`}>See the pointer that the model got.</Link>}
    </Notice>
  );
}
