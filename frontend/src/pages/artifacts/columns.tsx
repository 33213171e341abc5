import { graphql, type ResultOf } from "@/api/graphql";
import { formatBytes } from "@/lib/format";
import { type Column, RowLink } from "@/ui/DataTable";
import { ArtifactType } from "@/values/ArtifactType";
import { CallFlags, CallLine, ToolName } from "@/values/call";
import { SOURCES } from "@/values/labels";
import { PersonCell } from "@/values/Person";
import { UnusualRun } from "@/values/runs";
import { Time } from "@/values/Time";

export const ArtifactLine = graphql(
  `fragment ArtifactLine on Artifact { id type kind title excerpt sizeBytes provenance { source } call { ...CallLine } }`,
  [CallLine],
);

export const ARTIFACT_COLUMNS: Column<ResultOf<typeof ArtifactLine>>[] = [
  { header: "Time", width: 9.25, hideBelow: "md", cell: ({ call }) => <Time at={call.createdAt} /> },
  { header: "Type", width: 7.25, hideBelow: "sm", cell: (artifact) => <ArtifactType {...artifact} /> },
  {
    header: "Result",
    cell: ({ id, title, excerpt, call }) => (
      <div className="flex items-center justify-between gap-2">
        <span className="min-w-16 flex-1 truncate">
          <RowLink to={`/artifacts/${id}`}>{title || excerpt || "(empty)"}</RowLink>
          {title && excerpt !== title && <span className="ml-2 text-muted">{excerpt}</span>}
        </span>
        <UnusualRun call={call} />
        <CallFlags call={call} />
      </div>
    ),
  },
  {
    header: "Tool",
    width: 12,
    hideBelow: "sm",
    cell: ({ call }) => (
      <>
        <ToolName {...call} />
        {call.skill && (
          <span title={`Skill: ${call.skill}`} className="-mb-1.5 block truncate text-xs leading-3 text-muted">
            {call.skill}
          </span>
        )}
      </>
    ),
  },
  { header: "User", width: 7.5, hideBelow: "md", cell: ({ call }) => <PersonCell {...call} /> },
  { header: "Source", width: 7.5, hideBelow: "lg", cell: ({ provenance }) => SOURCES[provenance.source] },
  { header: "Size", width: 5.75, numeric: true, hideBelow: "sm", cell: ({ sizeBytes }) => formatBytes(sizeBytes) },
];
