import { X } from "lucide-react";
import { useMemo } from "react";
import { graphql, type Schema } from "@/api/graphql";
import { boundsOf } from "@/lib/time";
import { FILTERS, secondary } from "@/list/controls";
import { ListPage } from "@/list/ListPage";
import { NoRows } from "@/list/NoRows";
import { Pager } from "@/list/Pager";
import { TextFilter } from "@/list/TextFilter";
import { type List, useList, useListQuery } from "@/list/useList";
import { Button } from "@/ui/Button";
import { CARD } from "@/ui/Card";
import { Segments } from "@/ui/Segments";
import { Loaded } from "@/ui/states";
import { FilePath } from "@/values/FilePath";
import { PlaceLine } from "@/values/Place";
import { Change, ChangeFields } from "./Change";
import { Latest, Tree } from "./Tree";

const ChangesQuery = graphql(
  `query FileChanges($filter: ToolCallFilter, $after: String) {
    toolCalls(filter: $filter, after: $after, first: 20) { nodes { ...ChangeFields } pageInfo { hasNextPage endCursor } }
  }`,
  [ChangeFields],
);

type Filter = Schema<"ToolCallFilter">;

const { user, search, branch, machine, client, session, conversation } = FILTERS;
const CONTROLS = [search, user, ...secondary(branch, machine, client, session), conversation];
const FIND = { name: "name", label: "Find a file", kind: "search" } as const;

export function Component() {
  const chosen = useList<Filter>(CONTROLS);
  const { file, name, view = "tree" } = chosen.own;
  // To the API, the empty name stands for the calls without a project.
  const project = file ? (chosen.own.in ?? chosen.project ?? "") : chosen.project;
  const list: List<Filter> = {
    ...chosen,
    filter: () => ({ ...chosen.filter(), project, ...(file ? { file } : { counted: "FILE_CHANGES" }) }),
  };
  const query = useListQuery(list, ChangesQuery, (data) => data.toolCalls);
  const range = JSON.stringify(list.range);
  // A preset moves with the clock, and the tree would be loaded again at each minute.
  const since = useMemo(() => boundsOf(JSON.parse(range)).since, [range]);
  const scope = { project: chosen.project, since, open: file ? { project, path: file } : undefined };
  return (
    <ListPage
      title="Files"
      summary="What the agents changed, as their calls' inputs say. Attempts are left out, and so is what a script writes."
      list={list}
      exportAs="tool-calls"
    >
      <div className="grid grid-cols-1 items-start gap-4 lg:grid-cols-[19rem_minmax(0,1fr)]">
        <section
          aria-label="Changed files"
          className={`${CARD} flex max-h-80 flex-col lg:sticky lg:top-4 lg:max-h-[calc(100dvh-10rem)]`}
        >
          <div className="flex gap-2 border-b p-2 [&_form]:min-w-0 [&_form]:flex-1 [&_form_.control]:w-full [&_input]:w-full">
            <TextFilter spec={FIND} value={name ?? ""} onChange={(name) => list.change({ name })} />
            <Segments
              label="View"
              options={{ tree: "Tree", latest: "Latest" }}
              value={name ? "latest" : view}
              onChange={(view) => list.change({ view, name: null })}
            />
          </div>
          <div className="overflow-y-auto p-1.5">
            {name || view === "latest" ? <Latest scope={scope} search={name} /> : <Tree scope={scope} />}
          </div>
        </section>
        <section
          aria-label="Changes"
          aria-busy={query.isPlaceholderData}
          className="stack gap-3 transition-opacity delay-150 aria-busy:opacity-50"
        >
          <header className="flex min-h-8 flex-wrap items-center gap-y-1">
            <h2 className="min-w-0 text-base font-semibold *:text-sm">
              {file ? <FilePath path={file} /> : "Latest changes"}
            </h2>
            {file && (
              <>
                <PlaceLine project={project || null} branch={null} />
                <Button variant="quiet" className="ml-auto" onClick={() => list.change({ file: null, in: null })}>
                  <X />
                  All files
                </Button>
              </>
            )}
          </header>
          <Loaded query={query}>
            {({ nodes, pageInfo }) => (
              <>
                {nodes.map((call) => (
                  <Change key={call.id} call={call} file={query.isPlaceholderData ? undefined : file} />
                ))}
                <div className={`${CARD} *:first:border-t-0`}>
                  {!nodes.length && <NoRows list={list} noun="changes" />}
                  <Pager rows={nodes.length} noun="change" pageInfo={pageInfo} isStale={query.isPlaceholderData} />
                </div>
              </>
            )}
          </Loaded>
        </section>
      </div>
    </ListPage>
  );
}
