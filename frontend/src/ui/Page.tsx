import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { useMatches } from "react-router";
import { head } from "@/lib/format";
import { WORKSPACE } from "@/lib/workspace";
import { type ListAddress, takesProject } from "@/list/address";
import { ProjectPicker } from "@/shell/ProjectPicker";
import { SectionTabs } from "@/shell/SectionTabs";
import { Link } from "./Link";

const TITLE_LENGTH = 160;

type Props = {
  title: string;
  /** The list that a detail page belongs to. */
  parent?: { label: string; to: string };
  badges?: ReactNode;
  summary?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
};

export function Page({ title, parent, badges, summary, actions, children }: Props) {
  const address = useMatches().at(-1)?.handle as ListAddress | undefined;
  return (
    <div className="mx-auto flex max-w-[110rem] flex-col gap-4 p-4 md:px-6 md:py-5">
      {/* A detail page's heading is recorded text, which stays out of the browser's history. */}
      <title>{`${parent?.label ?? title} · ${WORKSPACE === "default" ? "" : `${WORKSPACE} · `}toolledger`}</title>
      <header className="flex flex-wrap items-end justify-between gap-x-6 gap-y-3">
        <div className="min-w-0 flex-[1_1_20rem]">
          {parent && (
            <nav aria-label="Breadcrumb" className="mb-1 flex items-center gap-1 text-muted">
              <Link to={parent.to} className="hover:text-ink">
                {parent.label}
              </Link>
              <ChevronRight />
            </nav>
          )}
          <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
            <h1 className="mr-1 line-clamp-2 text-xl font-semibold tracking-tight wrap-anywhere">
              {head(title, TITLE_LENGTH)}
            </h1>
            {badges}
          </div>
          {summary && <div className="mt-0.5 text-muted">{summary}</div>}
        </div>
        <div className="flex flex-wrap items-center gap-2 empty:hidden">
          {address && takesProject(address) && <ProjectPicker />}
          {actions}
        </div>
      </header>
      {!parent && <SectionTabs />}
      {children}
    </div>
  );
}
