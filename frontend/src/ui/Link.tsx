// biome-ignore lint/style/noRestrictedImports: this is the one place that wraps it
import { Link as RouterLink, type LinkProps as RouterLinkProps, useNavigate } from "react-router";
import { inProject, useProject } from "@/lib/project";

export type LinkProps = RouterLinkProps & { to: string };

/** A link within the console. It carries the chosen project, unless it names one itself. */
export function Link({ to, ...props }: LinkProps) {
  return <RouterLink to={inProject(to, useProject())} {...props} />;
}

/** Goes where a `Link` would. */
export function useGo() {
  const [navigate, project] = [useNavigate(), useProject()];
  return (to: string) => navigate(inProject(to, project));
}
