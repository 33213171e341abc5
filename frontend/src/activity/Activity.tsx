import { useState } from "react";
import { useGraph } from "@/api/client";
import { graphql, type ResultOf } from "@/api/graphql";
import { Redacted } from "@/json/LongText";
import { plural } from "@/lib/format";
import { Badge } from "@/ui/Badge";
import { Notice } from "@/ui/states";
import { FilePath } from "@/values/FilePath";
import { Diff, DiffFields, DiffSize } from "./Diff";
import { Gap } from "./Gap";

export const ActivityFields = graphql(
  `fragment ActivityFields on Activity {
    command exitCode output { head linesLeftOut tail } changes { ...DiffFields } changesLeftOut
  }`,
  [DiffFields],
);

export type Activity = ResultOf<typeof ActivityFields>;

const MoreQuery = graphql(
  "query MoreActivity($id: ID!) { toolCall(id: $id) { activity(lines: 500) { ...ActivityFields } } }",
  [ActivityFields],
);

export function ExitCode({ activity: { exitCode } }: { activity: Activity }) {
  return exitCode !== null && exitCode !== 0 && <Badge tone="bad">exit {String(exitCode)}</Badge>;
}

export function Command({ text }: { text: string }) {
  return (
    <span className="code flex min-w-0 gap-2">
      <span aria-hidden className="text-muted select-none">
        $
      </span>
      <span className="min-w-0 whitespace-pre-wrap wrap-anywhere">
        <Redacted text={text} />
      </span>
    </span>
  );
}

type Props = {
  call: { id: string; failed: boolean; attempted: boolean; cwd: string | null; activity: Activity };
  /** The heading around it already names its one file. */
  isFileNamed?: boolean;
  /** Only these files' diffs are of interest. */
  paths?: string[];
};

/** A call's output and diffs. Each part has a line above it, so it follows a heading. */
export function OutputAndDiffs({ call, isFileNamed, paths }: Props) {
  const [wantsMore, setWantsMore] = useState(false);
  const more = useGraph(MoreQuery, { id: call.id }, { enabled: wantsMore });
  const longer = wantsMore ? more.data?.toolCall?.activity : undefined;
  const onMore = longer ? undefined : () => setWantsMore(true);
  const { command, output, changes, changesLeftOut } = longer ?? call.activity;
  // That an edit went well needs no saying.
  const hasOutput = output && !paths && (command !== null || call.failed || !changes.length);
  return (
    <>
      {more.error && <Notice tone="bad">{more.error.message}</Notice>}
      {hasOutput && (
        <figure aria-label="Output" className="code border-t text-muted *:block">
          <Lines text={output.head} />
          {output.linesLeftOut > 0 && <Gap onMore={onMore}>{plural(output.linesLeftOut, "more line")}</Gap>}
          {output.tail && <Lines text={output.tail} />}
        </figure>
      )}
      {changes
        .filter((diff) => paths?.includes(diff.path) ?? true)
        .map((diff) => (
          <div key={diff.path} className="border-t empty:hidden">
            {call.attempted && (
              <p className="border-b px-3 py-1 text-xs text-warn">
                An attempt: this change is not known to have been made.
              </p>
            )}
            {!isFileNamed && (
              <p className="flex items-center gap-2 border-b px-3 py-1.5 last:border-0">
                <FilePath path={diff.path} within={call.cwd} />
                <DiffSize diff={diff} />
              </p>
            )}
            {diff.movedFrom && (
              <p className="flex gap-1.5 border-b px-3 py-1 text-xs leading-5 text-muted">
                Moved from <FilePath path={diff.movedFrom} within={call.cwd} />
              </p>
            )}
            <Diff diff={diff} onMore={onMore} />
          </div>
        ))}
      {changesLeftOut > 0 && !paths && <Gap>{plural(changesLeftOut, "more file")}</Gap>}
    </>
  );
}

function Lines({ text }: { text: string }) {
  return (
    <samp className="px-3 py-1.5 whitespace-pre-wrap wrap-anywhere [tab-size:4]">
      {text ? <Redacted text={text} /> : <span className="font-sans italic">No output</span>}
    </samp>
  );
}
