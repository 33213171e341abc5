import { CornerDownRight } from "lucide-react";
import { type Column, RowLink } from "@/ui/DataTable";
import { Link } from "@/ui/Link";
import { ArtifactType } from "@/values/ArtifactType";
import { Duration } from "@/values/amounts";
import { type Call, CallFlags, ToolName } from "@/values/call";
import { PersonCell } from "@/values/Person";
import { RunCell } from "@/values/runs";
import { Time } from "@/values/Time";

export const CALL_COLUMNS: Column<Call>[] = [
  { header: "Time", width: 9.25, hideBelow: "sm", cell: (call) => <Time at={call.createdAt} /> },
  {
    header: "Tool",
    width: 11.5,
    cell: (call) => (
      <RowLink to={`/tool-calls/${call.id}`}>
        {call.parentId && <CornerDownRight aria-label="Nested:" className="mr-1 inline text-muted" />}
        <ToolName {...call} />
      </RowLink>
    ),
  },
  {
    header: "Input",
    cell: (call) => (
      <div className="flex items-center justify-between gap-2">
        <span className="code min-w-12 flex-1 truncate text-muted">{call.inputSummary}</span>
        <CallFlags call={call} besideState />
      </div>
    ),
  },
  { header: "State", width: 13, hideBelow: "sm", cell: (call) => <RunCell call={call} /> },
  { header: "User", width: 7.5, hideBelow: "md", cell: (call) => <PersonCell {...call} /> },
  {
    header: "Duration",
    width: 5.25,
    numeric: true,
    hideBelow: "lg",
    cell: ({ execution }) => <Duration value={execution?.durationMs ?? null} />,
  },
  {
    header: "Artifact",
    width: 7.75,
    hideBelow: "sm",
    cell: ({ artifact }) =>
      artifact && (
        <Link to={`/artifacts/${artifact.id}`} className="link">
          <ArtifactType type={artifact.type} />
        </Link>
      ),
  },
];
