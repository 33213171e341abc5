import type { ReactNode } from "react";
import { Link } from "@/ui/Link";

type Props = { to: string | null; className: string; hover: string; children: ReactNode };

/** A link to a figure's rows, where it has any. */
export function Figure({ to, className, hover, ...props }: Props) {
  return to ? (
    <Link to={to} className={`${className} ${hover}`} {...props} />
  ) : (
    <div className={className} {...props} />
  );
}
