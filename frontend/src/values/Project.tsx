import { Absent } from "@/ui/Card";

/** `git.example/shop/api` and `/home/dev/api` are both "api" where room is short. */
export const shortName = (project: string) => project.split(/[/\\]/).findLast(Boolean) ?? project;

export function ProjectName({ name }: { name: string | null }) {
  return name === null ? <span className="text-muted">No project</span> : <span title={name}>{shortName(name)}</span>;
}

/** In a table's cell, on two lines. */
export function ProjectCell({ project, branch }: { project: string | null; branch?: string | null }) {
  return (
    <div className="-my-1 leading-4 *:truncate">
      <p>{project ? <ProjectName name={project} /> : <Absent />}</p>
      <p className="text-xs text-muted">{branch}</p>
    </div>
  );
}
