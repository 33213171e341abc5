import { useLocation } from "react-router";

/** The chosen project is this parameter of every address, so that Back, reload and shared links keep it. */
export const PROJECT = "project";

export const useProject = () => new URLSearchParams(useLocation().search).get(PROJECT) || undefined;

export function inProject(to: string, project: string | undefined): string {
  const [, path, query, hash] = /^([^?#]*)\??([^#]*)(.*)$/s.exec(to) as string[];
  const params = new URLSearchParams(query);
  if (!project || params.has(PROJECT)) return to;
  params.set(PROJECT, project);
  return `${path}?${params}${hash}`;
}
