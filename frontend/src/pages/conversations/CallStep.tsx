import clsx from "clsx";
import { ChevronRight } from "lucide-react";
import { ActivityFields, Command, ExitCode, OutputAndDiffs } from "@/activity/Activity";
import { DiffSize } from "@/activity/Diff";
import { useGraph } from "@/api/client";
import { graphql, type ResultOf } from "@/api/graphql";
import { JsonView } from "@/json/JsonView";
import { useToggled } from "@/lib/url";
import { FullResult } from "@/result/FullResult";
import { OverflowFields, OverflowNotice } from "@/result/OverflowNotice";
import { Preview, PreviewFields } from "@/result/Preview";
import { Link } from "@/ui/Link";
import { Loaded } from "@/ui/states";
import { ArtifactType } from "@/values/ArtifactType";
import { Duration } from "@/values/amounts";
import { CallFlags, CallLine, ToolName } from "@/values/call";
import { FilePath } from "@/values/FilePath";
import { STATE_MEANINGS, STATES, WHY_MISSING } from "@/values/labels";
import { UnusualRun } from "@/values/runs";

export const CallStepFields = graphql(
  `fragment CallStepFields on ToolCall {
    ...CallLine attempted
    activity { ...ActivityFields }
    artifact { ...PreviewFields kind title excerpt digest bodyMissing isStructured }
  }`,
  [CallLine, PreviewFields, ActivityFields],
);

type Call = ResultOf<typeof CallStepFields>;

const StepInputQuery = graphql(
  "query StepInput($id: ID!) { toolCall(id: $id) { input inputMissing ...OverflowFields } }",
  [OverflowFields],
);

/** A call as its user saw it. Opening it adds what was recorded: the input, and the whole result. */
export function CallStep({ call }: { call: Call }) {
  const [open, toggleOpen] = useToggled("open", call.id);
  const [full, toggleFull] = useToggled("full", call.id);
  const { artifact, execution, activity } = call;
  // A file that was only read would bury what was done.
  const isRead = artifact?.kind === "FILE" && !activity.changes.length && !call.failed;
  const isRisky = call.risks.length > 0 || call.sentAfterSecret !== null;
  const isDrawn = isRead || activity.changes.length > 0 || (activity.output && !artifact?.isStructured);
  return (
    <article
      aria-label={`${call.tool} call`}
      className={clsx(
        "overflow-clip rounded-lg border outline-mark-accent [[aria-current]>div>&]:outline-2",
        isRisky && "border-mark-bad",
      )}
    >
      <div className="flex flex-wrap items-start gap-x-2 bg-canvas pr-2">
        <button
          type="button"
          aria-expanded={open}
          onClick={toggleOpen}
          className={clsx(
            "flex min-w-0 items-start gap-2 py-1.5 pl-2 text-left -outline-offset-2 select-text",
            isRisky ? "flex-auto" : "flex-[1_1_18rem]",
          )}
        >
          <ChevronRight className={clsx("mt-0.75 text-muted", open && "rotate-90")} />
          <span className="max-w-2/3 shrink-0 truncate font-medium">
            <ToolName {...call} />
          </span>
          <Subject call={call} isWhole={open} />
        </button>
        <div className="ml-auto flex flex-wrap items-center gap-1 my-1.5 pl-2 empty:hidden">
          <CallFlags call={call} />
          <ExitCode activity={activity} />
          <UnusualRun call={call} />
          {execution?.durationMs != null && (
            <span className="mx-1 text-xs leading-5 text-muted">
              <Duration value={execution.durationMs} />
            </span>
          )}
        </div>
      </div>
      {!isRead && (isDrawn || !artifact?.isStructured) && <OutputAndDiffs call={call} isFileNamed={isOneEdit(call)} />}
      {open && <StepInput call={call} />}
      {artifact && (open || full || !isDrawn || artifact.bodyMissing) && (
        <div className="flex items-center gap-3 border-t py-1 pr-3 pl-2.5">
          <Link to={`/artifacts/${artifact.id}`} className="link">
            <ArtifactType {...artifact} />
          </Link>
          <span className="flex-1 truncate text-muted">
            {artifact.bodyMissing ? WHY_MISSING[artifact.bodyMissing] : artifact.excerpt}
          </span>
          {!artifact.bodyMissing && !full && (
            <button type="button" onClick={toggleFull} className="link text-xs leading-6 whitespace-nowrap">
              Open full result
            </button>
          )}
        </div>
      )}
      {artifact?.previewUrl && (open || full) && (
        <div className="border-t">
          <Preview artifact={artifact} short={full} />
          {full && <FullResult artifact={artifact} open onOpen={toggleFull} />}
        </div>
      )}
    </article>
  );
}

const isOneEdit = ({ activity }: Call) => activity.command === null && activity.changes.length === 1;

const COMMAND_LINES = 8;

/** The command, the file, or else the part of the input that says most. */
function Subject({ call, isWhole }: { call: Call; isWhole: boolean }) {
  const { activity, artifact, cwd } = call;
  const [diff] = activity.changes;
  if (activity.command !== null) {
    const lines = activity.command.trimEnd().split("\n");
    const rest = isWhole ? 0 : lines.length - COMMAND_LINES;
    return <Command text={(rest > 1 ? [...lines.slice(0, -rest), `… ${rest} more lines`] : lines).join("\n")} />;
  }
  if (diff && isOneEdit(call)) {
    return (
      <>
        <FilePath path={diff.path} within={cwd} />
        <DiffSize diff={diff} />
      </>
    );
  }
  if (!diff && artifact?.kind === "FILE" && artifact.title) return <FilePath path={artifact.title} within={cwd} />;
  return !diff && <span className="code truncate text-muted">{call.inputSummary}</span>;
}

function StepInput({ call: { id, state } }: { call: Call }) {
  return (
    <div className="border-t">
      <Loaded query={useGraph(StepInputQuery, { id })}>
        {({ toolCall: call }) =>
          call && (
            <>
              <div className="flex gap-3 px-3 pt-2 text-xs text-muted">
                <span className="mr-auto">
                  Input{call.inputMissing && ` is not kept. ${WHY_MISSING[call.inputMissing]}`}
                </span>
                <span title={STATE_MEANINGS[state]}>{STATES[state]}</span>
                <Link to={`/tool-calls/${id}`} className="link">
                  Effects and provenance
                </Link>
              </div>
              <JsonView label="Input" value={call.input} />
              <div className="px-3 pb-3 empty:hidden">
                <OverflowNotice call={call} />
              </div>
            </>
          )
        }
      </Loaded>
    </div>
  );
}
