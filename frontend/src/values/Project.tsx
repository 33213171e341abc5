/** `git.example/shop/api` and `/home/dev/api` are both "api" where room is short. */
export const shortName = (project: string) => project.split(/[/\\]/).findLast(Boolean) ?? project;

export function ProjectName({ name }: { name: string | null }) {
  return name === null ? <span className="text-muted">No project</span> : <span title={name}>{shortName(name)}</span>;
}
