import { CornerDownRight } from "lucide-react";
import { type Column, RowLink } from "@/ui/DataTable";
import { Link } from "@/ui/Link";
import { ArtifactType } from "@/values/ArtifactType";
import { type Call, CallFlags, ToolName } from "@/values/call";
import { relativeTo } from "@/values/FilePath";
import { PersonCell } from "@/values/Person";
import { ProjectCell } from "@/values/Project";
import { RunCell } from "@/values/runs";
import { Time } from "@/values/Time";

export const CALL_COLUMNS: Column<Call>[] = [
  { header: "Time", width: 9.25, hideBelow: "sm", cell: (call) => <Time at={call.createdAt} /> },
  {
    header: "Tool",
    width: 10,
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
      <div className="flex flex-wrap items-center justify-between gap-x-2">
        <span className="code min-w-0 flex-auto truncate">{relativeTo(call.inputSummary ?? "", call.cwd)}</span>
        <CallFlags call={call} besideState />
      </div>
    ),
  },
  { header: "State", width: 10.5, hideBelow: "sm", cell: (call) => <RunCell call={call} /> },
  { header: "Project", width: 7.5, hideBelow: "lg", cell: (call) => <ProjectCell {...call} /> },
  { header: "User", width: 7.5, hideBelow: "md", cell: (call) => <PersonCell {...call} /> },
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
