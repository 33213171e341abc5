import clsx from "clsx";
import { ChevronRight, FileText, FolderGit2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useSearchParams } from "react-router";
import { useGraph } from "@/api/client";
import { graphql, type ResultOf } from "@/api/graphql";
import { formatCount, plural } from "@/lib/format";
import { withParams } from "@/lib/url";
import { Link } from "@/ui/Link";
import { Loaded } from "@/ui/states";
import { FilePath } from "@/values/FilePath";
import { ProjectName } from "@/values/Project";

const EntryPage = graphql(`
  fragment EntryPage on FileEntryConnection {
    nodes { project path name isFolder changes }
    pageInfo { hasNextPage endCursor }
  }
`);

const ProjectsQuery = graphql(
  'query ProjectTrees { projects(first: 100) { name } homeless: files(project: "", first: 1) { nodes { path } } }',
);

const FolderQuery = graphql(
  `query Folder($project: String!, $folder: String!, $since: DateTime, $after: String) {
    page: files(project: $project, folder: $folder, since: $since, after: $after, first: 200) { ...EntryPage }
  }`,
  [EntryPage],
);

const LatestQuery = graphql(
  `query ChangedFiles($project: String, $since: DateTime, $search: String, $after: String) {
    page: changedFiles(project: $project, since: $since, search: $search, after: $after, first: 100) { ...EntryPage }
  }`,
  [EntryPage],
);

type Page = ResultOf<typeof EntryPage>;
type Entry = Page["nodes"][number];

/** What narrows the files, and which of them is open. */
export type Scope = { project?: string; since?: string; open?: { project?: string; path: string } };

const ROW = "flex h-7 w-full items-center gap-1.5 rounded-md px-1.5 text-left hover:bg-raised";

export function Tree({ scope }: { scope: Scope }) {
  const query = useGraph(ProjectsQuery, {}, { enabled: !scope.project });
  if (scope.project) return <Folder project={scope.project} folder="" scope={scope} />;
  return (
    <Loaded query={query}>
      {({ projects, homeless }) => (
        <ul>
          {[...projects, ...homeless.nodes.map(() => ({ name: "" }))].map(({ name }, index) => (
            <Branch
              key={name}
              startsOpen={scope.open ? scope.open.project === name : index === 0}
              label={
                <>
                  <FolderGit2 className="text-accent" />
                  <span className="truncate font-medium">
                    <ProjectName name={name || null} />
                  </span>
                </>
              }
            >
              <Folder project={name} folder="" scope={scope} />
            </Branch>
          ))}
        </ul>
      )}
    </Loaded>
  );
}

const inTreeOrder = (a: Entry, b: Entry) => Number(b.isFolder) - Number(a.isFolder) || a.name.localeCompare(b.name);

function Folder({ project, folder, scope, after }: { project: string; folder: string; scope: Scope; after?: string }) {
  const { open, since } = scope;
  const holdsOpenFile = ({ path }: Entry) =>
    open?.project === project && open.path.startsWith(path.endsWith("/") ? path : `${path}/`);
  return (
    <Loaded query={useGraph(FolderQuery, { project, folder, since, after }, { keepOld: true })} rows={1}>
      {({ page }) => (
        <Entries page={page} more={(after) => <Folder {...{ project, folder, scope, after }} />}>
          {page.nodes.toSorted(inTreeOrder).map((entry) =>
            entry.isFolder ? (
              <Branch
                key={`${entry.path}/`}
                startsOpen={page.nodes.length === 1 || holdsOpenFile(entry)}
                label={
                  <>
                    <span className="truncate">{entry.name}</span>
                    {!folder && /^[/~]$/.test(entry.name) && <span className="text-xs text-warn">outside</span>}
                    <Changes count={entry.changes} />
                  </>
                }
              >
                <Folder project={project} folder={entry.path} scope={scope} />
              </Branch>
            ) : (
              <File key={entry.path} entry={entry} scope={scope}>
                <FileText className="text-muted" />
                <span className="truncate">{entry.name}</span>
              </File>
            ),
          )}
        </Entries>
      )}
    </Loaded>
  );
}

/** The files without their folders, last changed first. */
export function Latest({ scope, search, after }: { scope: Scope; search?: string; after?: string }) {
  const { project, since } = scope;
  return (
    <Loaded query={useGraph(LatestQuery, { project, since, search, after }, { keepOld: true })}>
      {({ page }) => (
        <Entries page={page} more={(after) => <Latest {...{ scope, search, after }} />}>
          {page.nodes.map((entry) => (
            <File key={`${entry.project} ${entry.path}`} entry={entry} scope={scope}>
              {!project && (
                <span className="max-w-24 shrink-0 truncate text-xs text-muted">
                  <ProjectName name={entry.project} />
                </span>
              )}
              <FilePath path={entry.path} />
            </File>
          ))}
        </Entries>
      )}
    </Loaded>
  );
}

function Entries({ page, more, children }: { page: Page; more: (after: string) => ReactNode; children: ReactNode }) {
  const [wantsMore, setWantsMore] = useState(false);
  const { hasNextPage, endCursor } = page.pageInfo;
  if (!page.nodes.length) return <p className="px-1.5 leading-7 text-muted">No changed files</p>;
  return (
    <>
      <ul>{children}</ul>
      {hasNextPage &&
        (wantsMore ? (
          more(endCursor ?? "")
        ) : (
          <button type="button" onClick={() => setWantsMore(true)} className={`${ROW} text-accent`}>
            Show more
          </button>
        ))}
    </>
  );
}

function Branch({ label, startsOpen, children }: { label: ReactNode; startsOpen: boolean; children: ReactNode }) {
  const [chosen, setOpen] = useState<boolean>();
  // Once open it stays so, also when another file is opened.
  if (chosen === undefined && startsOpen) setOpen(true);
  return (
    <li>
      <button type="button" aria-expanded={Boolean(chosen)} onClick={() => setOpen(!chosen)} className={ROW}>
        <ChevronRight className={clsx("text-muted", chosen && "rotate-90")} />
        {label}
      </button>
      {chosen && <div className="ml-3 border-l pl-1">{children}</div>}
    </li>
  );
}

function File({ entry, scope: { open }, children }: { entry: Entry; scope: Scope; children: ReactNode }) {
  const [params] = useSearchParams();
  return (
    <li>
      <Link
        to={`/files?${withParams({ in: entry.project, file: entry.path, after: null }, params)}`}
        aria-current={(open?.project === (entry.project ?? "") && open.path === entry.path) || undefined}
        className={`${ROW} aria-[current]:bg-accent-soft aria-[current]:text-accent`}
      >
        {children}
        <Changes count={entry.changes} />
      </Link>
    </li>
  );
}

function Changes({ count }: { count: number }) {
  return (
    <span title={`${plural(count, "change")} of all time`} className="ml-auto pl-2 text-xs text-muted tabular-nums">
      {formatCount(count)}
    </span>
  );
}
