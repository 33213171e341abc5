import clsx from "clsx";
import { Bot, User } from "lucide-react";
import { graphql, type ResultOf } from "@/api/graphql";
import { LongText, Redacted } from "@/json/LongText";
import { secondStyle } from "@/lib/time";
import { RequestStatus } from "@/pages/requests/status";
import { Link } from "@/ui/Link";
import { Duration } from "@/values/amounts";
import { Time } from "@/values/Time";
import { spansOf } from "./markdown";

export const SaidFields = graphql(`
  fragment SaidFields on Step {
    kind createdAt agentId text textIsCut clientText requestId failedRequest { status httpStatus error latencyMs }
  }
`);

type Step = ResultOf<typeof SaidFields>;

const SPANS = {
  block: "code block clear-both rounded-md bg-raised px-3 py-2",
  heading: "font-semibold",
  strong: "font-semibold",
  code: "code rounded-sm bg-raised px-0.5",
};

function Markdown({ text }: { text: string }) {
  return spansOf(text).map(({ style, text }, index) => (
    <span key={index} className={style && SPANS[style]}>
      <Redacted text={text} />
    </span>
  ));
}

export function StepText(step: Pick<Step, "text" | "textIsCut">) {
  return (
    <>
      {step.text === null ? (
        <span className="text-muted">The text is not kept.</span>
      ) : (
        <LongText text={step.text} as={Markdown} />
      )}
      {step.textIsCut && <span className="text-muted"> (cut short here)</span>}
    </>
  );
}

/** A step that is no call. */
export function Said({ step }: { step: Step }) {
  const isPrompt = step.kind === "PROMPT";
  // What a sub-agent is asked comes from the agent that started it, not from a person.
  const isTyped = isPrompt && !step.agentId;
  const Icon = isTyped ? User : Bot;
  if (step.failedRequest) return <Failure step={step} request={step.failedRequest} />;
  if (step.kind === "NOTICE") return <Notice step={step} />;
  return (
    <div className={clsx("flex gap-2", isPrompt && "pt-3 pb-1 group-first/step:pt-0")}>
      <span
        className={clsx(
          "grid size-7 shrink-0 place-items-center rounded-full max-sm:hidden",
          isTyped ? "mt-1 bg-brand text-white" : "text-muted",
        )}
      >
        <Icon />
      </span>
      <div
        className={clsx(
          "min-w-0 flex-1 rounded-lg outline-mark-accent group-aria-[current]/step:outline-2",
          isPrompt ? "bg-accent-soft px-3 py-2" : "py-0.5",
        )}
      >
        <p className={clsx("flex gap-2 text-xs", !isPrompt && "float-right mt-1 ml-4")}>
          <span className={isPrompt ? "font-semibold" : "sr-only"}>
            {isTyped ? "Prompt" : isPrompt ? "Task for the sub-agent" : "Reply"}
          </span>
          <Time at={step.createdAt} style={isPrompt ? undefined : secondStyle} />
          {step.requestId && (
            <Link to={`/requests/${step.requestId}`} className="link ml-auto">
              Request
            </Link>
          )}
        </p>
        <p className="mt-0.5 text-base whitespace-pre-wrap wrap-anywhere">
          <StepText {...step} />{" "}
        </p>
        {step.clientText && (
          <details className="mt-1 text-xs text-muted">
            <summary className="cursor-pointer">Added by the client</summary>
            <p className="mt-1 whitespace-pre-wrap wrap-anywhere">
              <LongText text={step.clientText} />
            </p>
          </details>
        )}
      </div>
    </div>
  );
}

/** A message in the user's name that nobody typed. */
function Notice({ step }: { step: Step }) {
  return (
    <details className="group/notice rounded-lg px-3 py-1 text-xs text-muted outline-mark-accent group-aria-[current]/step:outline-2 sm:ml-9">
      <summary className="cursor-pointer truncate">
        <span className="mr-2 font-semibold">From the client</span>
        <Time at={step.createdAt} style={secondStyle} />
        <span className="ml-2 group-open/notice:hidden">{step.text?.slice(0, 200)}</span>
      </summary>
      <p className="mt-1 whitespace-pre-wrap wrap-anywhere">
        <StepText {...step} />
      </p>
    </details>
  );
}

function Failure({ step, request }: { step: Step; request: NonNullable<Step["failedRequest"]> }) {
  return (
    <div className="rounded-lg border px-3 py-2 outline-mark-accent group-aria-[current]/step:outline-2 sm:ml-9">
      <p className="flex flex-wrap items-center gap-2 text-xs">
        <span className="font-semibold">Model request</span>
        <RequestStatus {...request} />
        <Time at={step.createdAt} style={secondStyle} />
        <span className="text-muted">
          after <Duration value={request.latencyMs} />
        </span>
        <Link to={`/requests/${step.requestId}`} className="link ml-auto">
          Request
        </Link>
      </p>
      {request.error && (
        <p className="mt-1 wrap-anywhere">
          <LongText text={request.error} />
        </p>
      )}
    </div>
  );
}
