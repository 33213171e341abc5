import clsx from "clsx";
import { ChevronRight, GitFork } from "lucide-react";
import { useState } from "react";
import { useSearchParams } from "react-router";
import { useGraph } from "@/api/client";
import { graphql, type ResultOf } from "@/api/graphql";
import { useToggled } from "@/lib/url";
import { Button } from "@/ui/Button";
import { Loaded } from "@/ui/states";
import { CallStep, CallStepFields } from "./CallStep";
import { endsOf, reveal } from "./position";
import { Said, SaidFields } from "./Said";

export const STEPS_A_PAGE = 100;

export const StepFields = graphql(
  `fragment StepFields on Step { ...SaidFields id hasSteps call { ...CallStepFields } }`,
  [SaidFields, CallStepFields],
);

const NestedQuery = graphql(
  `query NestedSteps($id: ID!, $first: Int!, $after: String, $before: String, $around: ID) {
    toolCall(id: $id) {
      opening: nestedSteps(first: 1) { nodes { id agentId } }
      page: nestedSteps(first: $first, after: $after, before: $before, around: $around) { nodes { ...StepFields } pageInfo { hasNextPage } }
    }
  }`,
  [StepFields],
);

const HoldersQuery = graphql("query Holders($id: ID!) { toolCall(id: $id) { foldedUnder { id } } }");

type Step = ResultOf<typeof StepFields>;

/** The steps of `agent`. Those of any other stand together under its name, where its first one is. */
export function Steps({ steps, agent = null }: { steps: Step[]; agent?: string | null }) {
  const linked = useSearchParams()[0].get("step");
  // A link to a folded call unfolds the steps that hold it.
  const holders = useGraph(HoldersQuery, { id: linked ?? "" }, { enabled: Boolean(linked) }).data?.toolCall
    ?.foldedUnder;
  const groups = Map.groupBy(steps, (step) => (step.agentId && step.agentId !== agent ? step.agentId : step));
  return (
    <ol className="space-y-2">
      {[...groups].map(([step, group]) =>
        typeof step === "string" ? (
          <li key={step}>
            <SubAgent agent={step} steps={group} />
          </li>
        ) : (
          <li
            key={step.id}
            ref={step.id === linked ? reveal : undefined}
            aria-current={step.id === linked || undefined}
            className="group/step"
          >
            {step.call ? (
              <div className="sm:ml-9">
                <CallStep call={step.call} />
                {step.hasSteps && (
                  <Folded id={step.id} linked={holders?.some(({ id }) => id === step.id) ? linked : null} />
                )}
              </div>
            ) : (
              <Said step={step} />
            )}
          </li>
        ),
      )}
    </ol>
  );
}

/** On the page of a sub-agent's own session, the steps that name no agent are its own. */
export const SubAgentSteps = ({ steps, agent }: { steps: Step[]; agent: string }) => (
  <Steps steps={steps.map((step) => ({ ...step, agentId: step.agentId ?? agent }))} agent={agent} />
);

/** A sub-agent that is still at work, or was interrupted: no call has been reported as the one that started it. */
function SubAgent({ agent, steps }: { agent: string; steps: Step[] }) {
  return (
    <section aria-label={`Sub-agent ${agent}`} className="space-y-2 border-l border-edge pl-3 sm:ml-12.5">
      <p className="flex flex-wrap items-center gap-x-1.5 pt-1 text-xs text-muted">
        <GitFork />
        <span className="max-w-full truncate font-semibold text-ink">Sub-agent {agent}</span>
        the call that started it is not known
      </p>
      <Steps steps={steps} agent={agent} />
    </section>
  );
}

/** A script's inner calls, or what a sub-agent did. `linked` is a call somewhere among them. */
function Folded({ id, linked }: { id: string; linked: string | null }) {
  const [toggled, toggle] = useToggled("unfolded", id);
  const open = toggled !== Boolean(linked);
  return (
    <div className="ml-3.5 border-l border-edge pt-1 pl-3">
      <button type="button" aria-expanded={open} onClick={toggle} className="link flex h-6 items-center gap-1">
        <ChevronRight className={clsx(open && "rotate-90")} />
        Nested steps
      </button>
      {open && <NestedSteps id={id} around={linked} />}
    </div>
  );
}

type NestedProps = { id: string; after?: string; before?: string; around?: string | null };

/** A page of them, which grows by another at either end. */
function NestedSteps({ id, ...position }: NestedProps) {
  const [earlier, setEarlier] = useState(false);
  const [later, setLater] = useState(false);
  return (
    <Loaded query={useGraph(NestedQuery, { id, first: STEPS_A_PAGE, ...position })}>
      {({ toolCall }) => {
        if (!toolCall?.page.nodes.length) return <p className="text-muted">None was reported.</p>;
        const { nodes } = toolCall.page;
        const { atStart, atEnd } = endsOf(toolCall);
        return (
          <div className="space-y-2 pt-1">
            {earlier ? (
              <NestedSteps id={id} before={nodes[0]?.id} />
            ) : (
              !atStart && !position.after && <Button onClick={() => setEarlier(true)}>Earlier nested steps</Button>
            )}
            <Steps steps={nodes} agent={toolCall.opening.nodes[0]?.agentId} />
            {later ? (
              <NestedSteps id={id} after={nodes.at(-1)?.id} />
            ) : (
              !atEnd && !position.before && <Button onClick={() => setLater(true)}>More nested steps</Button>
            )}
          </div>
        );
      }}
    </Loaded>
  );
}
