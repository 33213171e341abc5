import clsx from "clsx";
import { Bot, ChevronRight, User } from "lucide-react";
import { useState } from "react";
import { Link, useSearchParams } from "react-router";
import { useGraph } from "@/api/client";
import { graphql, type ResultOf } from "@/api/graphql";
import { LongText } from "@/json/LongText";
import { secondStyle } from "@/lib/time";
import { useToggled } from "@/lib/url";
import { Button } from "@/ui/Button";
import { Loaded } from "@/ui/states";
import { Time } from "@/values/Time";
import { CallStep, CallStepFields } from "./CallStep";
import { reveal } from "./position";

export const STEPS_A_PAGE = 100;

export const StepFields = graphql(
  `fragment StepFields on Step { id kind createdAt text textIsCut requestId hasSteps call { ...CallStepFields } }`,
  [CallStepFields],
);

const NestedQuery = graphql(
  `query NestedSteps($id: ID!, $first: Int!, $after: String) {
    toolCall(id: $id) { nestedSteps(first: $first, after: $after) { nodes { ...StepFields } pageInfo { hasNextPage endCursor } } }
  }`,
  [StepFields],
);

const HolderQuery = graphql("query Holder($id: ID!) { toolCall(id: $id) { parentId spawnedBy { id } } }");

type Step = ResultOf<typeof StepFields>;

export function Steps({ steps }: { steps: Step[] }) {
  const linked = useSearchParams()[0].get("step");
  // A link to a folded call unfolds the step that holds it.
  const linkedCall = useGraph(HolderQuery, { id: linked ?? "" }, { enabled: Boolean(linked) }).data?.toolCall;
  const holder = linkedCall?.parentId ?? linkedCall?.spawnedBy?.id;
  return (
    <ol className="space-y-2">
      {steps.map((step) => (
        <li
          key={step.id}
          ref={step.id === linked ? reveal : undefined}
          aria-current={step.id === linked || undefined}
          className="group/step"
        >
          {step.call ? (
            <div className="sm:ml-9">
              <CallStep call={step.call} />
              {step.hasSteps && <Folded id={step.id} startsOpen={step.id === holder} />}
            </div>
          ) : (
            <Said step={step} />
          )}
        </li>
      ))}
    </ol>
  );
}

function Said({ step }: { step: Step }) {
  const isPrompt = step.kind === "PROMPT";
  const Icon = isPrompt ? User : Bot;
  return (
    <div className="flex gap-2 py-1.5">
      <span
        className={clsx(
          "grid size-7 shrink-0 place-items-center rounded-full max-sm:hidden",
          isPrompt ? "bg-brand text-white" : "bg-raised",
        )}
      >
        <Icon />
      </span>
      <div
        className={clsx(
          "min-w-0 flex-1 rounded-lg px-3 outline-mark-accent group-aria-[current]/step:outline-2",
          isPrompt ? "bg-accent-soft py-2" : "py-1",
        )}
      >
        <p className="flex gap-2 text-xs">
          <span className="font-semibold">{isPrompt ? "Prompt" : "Reply"}</span>
          <Time at={step.createdAt} style={isPrompt ? undefined : secondStyle} />
          {step.requestId && (
            <Link to={`/requests/${step.requestId}`} className="link ml-auto">
              Request
            </Link>
          )}
        </p>
        <p className="mt-0.5 text-base whitespace-pre-wrap wrap-anywhere">
          {step.text === null ? (
            <span className="text-muted">The text is not kept.</span>
          ) : (
            <LongText text={step.text} />
          )}
          {step.textIsCut && <span className="text-muted"> (cut short here)</span>}
        </p>
      </div>
    </div>
  );
}

/** A script's inner calls, or what a sub-agent did. */
function Folded({ id, startsOpen }: { id: string; startsOpen: boolean }) {
  const [toggled, toggle] = useToggled("unfolded", id);
  const open = toggled !== startsOpen;
  return (
    <div className="ml-3.5 border-l border-edge pt-1 pl-3">
      <button type="button" aria-expanded={open} onClick={toggle} className="link flex h-6 items-center gap-1">
        <ChevronRight className={clsx(open && "rotate-90")} />
        Nested steps
      </button>
      {open && <NestedSteps id={id} after={null} />}
    </div>
  );
}

function NestedSteps({ id, after }: { id: string; after: string | null }) {
  const [more, setMore] = useState(false);
  return (
    <Loaded query={useGraph(NestedQuery, { id, first: STEPS_A_PAGE, after })}>
      {({ toolCall }) => {
        if (!toolCall?.nestedSteps.nodes.length) return <p className="text-muted">None was reported.</p>;
        const { nodes, pageInfo } = toolCall.nestedSteps;
        return (
          <div className="space-y-2 pt-1">
            <Steps steps={nodes} />
            {more ? (
              <NestedSteps id={id} after={pageInfo.endCursor} />
            ) : (
              pageInfo.hasNextPage && <Button onClick={() => setMore(true)}>More nested steps</Button>
            )}
          </div>
        );
      }}
    </Loaded>
  );
}
