import { useMutation } from "@tanstack/react-query";
import { Download, Maximize2, X } from "lucide-react";
import { memo, useEffect, useState } from "react";
import { fetchJson } from "@/api/client";
import { JsonView } from "@/json/JsonView";
import { parseJson } from "@/json/parse";
import { formatBytes } from "@/lib/format";
import { useViewer } from "@/shell/viewer";
import { Button } from "@/ui/Button";
import { Notice } from "@/ui/states";
import { asLines } from "./lines";
import { PAGE_BYTES, type ResultPage, ResultReader } from "./reader";

type Stored = { digest: string; sizeBytes: number };

/** "Open full result": the stored bytes, a page at a time, beneath whatever preview is showing. */
export function FullResult({
  artifact,
  open,
  onOpen,
}: {
  artifact: Stored;
  open: boolean;
  onOpen: (open: boolean) => void;
}) {
  const workspace = useViewer()?.workspace;
  if (open && workspace)
    return <OpenResult key={artifact.digest} {...artifact} workspace={workspace} close={() => onOpen(false)} />;
  return (
    <div className="flex items-center gap-3 border-t px-4 py-2 first:border-t-0">
      <Button onClick={() => onOpen(true)}>
        <Maximize2 className="text-muted" />
        Open full result
      </Button>
      <span className="text-muted">{formatBytes(artifact.sizeBytes)}</span>
    </div>
  );
}

function OpenResult({ digest, sizeBytes, workspace, close }: Stored & { workspace: string; close: () => void }) {
  const [reader] = useState(() => {
    const path = `/api/workspaces/${encodeURIComponent(workspace)}/tool-artifacts/art_${digest}`;
    return new ResultReader(
      (offset) => fetchJson<ResultPage>(`${path}?offset=${offset}&limit=${PAGE_BYTES}`),
      sizeBytes,
    );
  });
  const [progress, setProgress] = useState(reader.progress);
  const [tree, setTree] = useState<{ value: unknown }>();
  const action = useMutation({ mutationFn: (act: () => Promise<void>) => act() });
  const [end, setEnd] = useState<string>();

  const load = (pages: number) => reader.read(pages, setProgress);
  useEffect(() => action.mutate(() => reader.read(1, setProgress)), [action.mutate, reader]);

  async function download() {
    await load(Infinity);
    const href = URL.createObjectURL(new Blob(reader.chunks, { type: "application/json" }));
    Object.assign(document.createElement("a"), { href, download: `art_${digest}.json` }).click();
    URL.revokeObjectURL(href);
  }

  const button = (label: string, act: () => Promise<void>) => (
    // Disabled only for the eye and the screen reader, so that it keeps the keyboard's focus.
    <Button aria-disabled={action.isPending} onClick={() => action.isPending || action.mutate(act)}>
      {label}
    </Button>
  );
  const showEnd = end !== undefined && !tree;

  return (
    <section aria-label="Full result" className="border-t first:border-t-0">
      <div className="flex flex-wrap items-center gap-2 px-4 py-2">
        <span role="status" className="mr-auto text-muted tabular-nums">
          <span className="font-semibold text-ink">Full result</span> · {formatBytes(progress.loadedBytes)} of{" "}
          {formatBytes(sizeBytes)}
        </span>
        {progress.complete ? (
          <Button
            aria-pressed={Boolean(tree)}
            onClick={() => setTree(tree ? undefined : { value: parseJson(progress.texts.join("")) })}
          >
            As a tree
          </Button>
        ) : (
          <>
            {button("Load more", () => load(1))}
            {button("Load all", () => load(Infinity))}
          </>
        )}
        {!tree &&
          button(showEnd ? "Hide the end" : "Show the end", async () =>
            setEnd(showEnd ? undefined : asLines(await reader.end())),
          )}
        <Button
          variant="quiet"
          aria-label="Download"
          title="Download the exact bytes"
          disabled={action.isPending}
          onClick={() => action.mutate(download)}
        >
          <Download />
        </Button>
        <Button variant="quiet" aria-label="Close full result" onClick={close}>
          <X />
        </Button>
      </div>
      {action.error && (
        <div className="px-4 pb-2">
          <Notice tone="bad">{action.error.message}</Notice>
        </div>
      )}
      <div className="border-t bg-canvas">
        {tree ? (
          <JsonView label="Result" value={tree.value} />
        ) : (
          <figure aria-label="Result text" tabIndex={0} className={`${TEXT} ${showEnd ? "max-h-40" : "max-h-[28rem]"}`}>
            {progress.blocks.map((text, page) => (
              <PageText key={page} text={text} />
            ))}
          </figure>
        )}
        {showEnd && (
          <>
            <p className="border-y bg-raised px-4 py-1 text-xs text-muted">
              The last {formatBytes(Math.min(PAGE_BYTES, sizeBytes))}
            </p>
            {/* A reversed column starts scrolled to its bottom. */}
            <figure aria-label="End of the result" tabIndex={0} className={`${TEXT} flex max-h-64 flex-col-reverse`}>
              <div>{end}</div>
            </figure>
          </>
        )}
      </div>
    </section>
  );
}

const SHORT_BLOCK = 4_000;
const TEXT = "code overflow-auto px-4 py-2 wrap-anywhere whitespace-pre-wrap -outline-offset-2";

/** The browser lays out only the pages that are scrolled into view. */
const PageText = memo(({ text }: { text: string }) => (
  <div className={text.length > SHORT_BLOCK ? "[contain-intrinsic-height:auto_10000px] [content-visibility:auto]" : ""}>
    {text}
  </div>
));
