import type { ReactNode } from "react";
import type { TimeRange } from "@/lib/time";
import { href } from "@/lib/url";
import { Card } from "@/ui/Card";
import { type Column, DataTable, RowLink } from "@/ui/DataTable";
import { Link } from "@/ui/Link";
import { type Counted, CountLink } from "@/values/counts";
import { ProjectName } from "@/values/Project";
import { costOf, TotalValue } from "@/values/usage";
import type { Overview } from "./query";

type Part = Overview["users"][number];
type Props = { by: "project" | "user"; parts: Part[]; range: TimeRange };

/** The headlines again, for each project or person. */
export function Breakdown({ by, parts, range }: Props) {
  const header = by === "project" ? "Project" : "Person";
  const within = ({ name }: Part) => ({ ...range, [by]: name });
  const count = (header: string, width: number, counted: Counted, of: (part: Part) => number): Column<Part> => ({
    header,
    width,
    numeric: true,
    // No filter finds the calls that have no project.
    cell: (part) => (part.name ? <CountLink value={of(part)} counted={counted} within={within(part)} /> : of(part)),
  });
  const nameOf = (part: Part): ReactNode =>
    part.name ? (
      <RowLink to={href(by === "project" ? "/" : "/conversations", within(part))}>
        {by === "project" ? <ProjectName name={part.name} /> : part.name}
      </RowLink>
    ) : (
      <ProjectName name={null} />
    );
  const cost = (part: Part) => {
    const total = costOf(part.counts);
    return part.name && total.figure ? (
      <Link to={href("/usage", within(part))} className="link inline-block min-w-6">
        <TotalValue {...total} />
      </Link>
    ) : (
      <TotalValue {...total} />
    );
  };
  const columns: Column<Part>[] = [
    { header, cell: nameOf },
    count("Risky", 3.75, "RISKY", ({ counts }) => counts.risky),
    count("Secrets", 4.25, "WITH_SECRETS", ({ counts }) => counts.withSecrets),
    count("Changes", 4.75, "FILE_CHANGES", ({ counts }) => counts.fileChanges),
    count("Calls", 4.75, "CALLS", ({ counts }) => counts.calls),
    { header: "Cost", width: 6.25, numeric: true, cell: cost },
  ];
  return (
    <Card title={`By ${header.toLowerCase()}`} detail={parts.length >= 10 && "the ten with the most calls"}>
      {parts.length ? (
        <DataTable label={`By ${header.toLowerCase()}`} columns={columns} rows={parts} dense />
      ) : (
        <p className="px-4 py-3 text-muted">None in this time range.</p>
      )}
    </Card>
  );
}
