import clsx from "clsx";
import { ChevronRight } from "lucide-react";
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
import { STATE_MEANINGS, STATES, WHY_MISSING } from "@/values/labels";
import { RanBadge } from "@/values/runs";

export const CallStepFields = graphql(
  `fragment CallStepFields on ToolCall { ...CallLine artifact { ...PreviewFields kind excerpt digest bodyMissing } }`,
  [CallLine, PreviewFields],
);

const StepInputQuery = graphql(
  "query StepInput($id: ID!) { toolCall(id: $id) { input inputMissing ...OverflowFields } }",
  [OverflowFields],
);

export function CallStep({ call }: { call: ResultOf<typeof CallStepFields> }) {
  const [open, toggleOpen] = useToggled("open", call.id);
  const [full, toggleFull] = useToggled("full", call.id);
  const { artifact, execution } = call;
  return (
    <article
      aria-label={`${call.tool} call`}
      className="overflow-clip rounded-lg border outline-mark-accent [[aria-current]>div>&]:outline-2"
    >
      <div className="flex flex-wrap items-center gap-x-2 bg-canvas pr-3">
        <button
          type="button"
          aria-expanded={open}
          onClick={toggleOpen}
          className="flex h-9 min-w-0 flex-[1_1_14rem] items-center gap-2 pl-2 text-left -outline-offset-2"
        >
          <ChevronRight className={clsx("text-muted", open && "rotate-90")} />
          <span className="max-w-2/3 shrink-0 truncate font-medium">
            <ToolName {...call} />
          </span>
          <span className="code truncate text-muted">{call.inputSummary}</span>
        </button>
        <div className="ml-auto flex flex-wrap items-center gap-1 py-1.5 pl-2">
          {execution?.durationMs != null && (
            <span className="mr-1 text-xs text-muted">
              <Duration value={execution.durationMs} />
            </span>
          )}
          <CallFlags call={call} />
          <RanBadge call={call} />
          <span title={STATE_MEANINGS[call.state]} className="text-xs text-muted">
            {STATES[call.state]}
          </span>
        </div>
      </div>
      {open && <StepInput id={call.id} />}
      {artifact && (
        <div className="flex items-center gap-3 border-t py-1.5 pr-3 pl-2.5">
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

function StepInput({ id }: { id: string }) {
  return (
    <div className="border-t">
      <Loaded query={useGraph(StepInputQuery, { id })}>
        {({ toolCall: call }) =>
          call && (
            <>
              <div className="flex justify-between px-3 pt-2 text-xs">
                <span className="text-muted">
                  Input{call.inputMissing && ` is not kept. ${WHY_MISSING[call.inputMissing]}`}
                </span>
                <Link to={`/tool-calls/${id}`} className="link">
                  Sightings and provenance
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
