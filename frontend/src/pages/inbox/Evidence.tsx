import type { ReactNode } from "react";
import { useGraph } from "@/api/client";
import { graphql, type ResultOf } from "@/api/graphql";
import { DiffView } from "@/json/DiffView";
import { LongText } from "@/json/LongText";
import { href } from "@/lib/url";
import { Link } from "@/ui/Link";
import { Loaded } from "@/ui/states";
import { CallLine, ToolName } from "@/values/call";
import { Person } from "@/values/Person";
import { ProjectName } from "@/values/Project";
import { UnusualRun } from "@/values/runs";
import { Time } from "@/values/Time";
import { SilenceEvidence } from "../devices/SilenceEvidence";
import type { Item } from "./item";
import { Preventable, Prevention } from "./Prevention";
import { MARKER, redactedLines } from "./redactions";

const EvidenceQuery = graphql(
  `query ReviewEvidence($id: ID!, $first: Int, $after: String, $isSecret: Boolean!) {
    reviewItem(id: $id) {
      occurrences(first: $first, after: $after) {
        nodes {
          evidenceId source at user client project tool server summary conversationId message
          silence { machine lastReportedAt endedAt }
          toolChange { before after firstOfferedAt }
          call {
            ...CallLine
            prompt { text }
            activity { command }
            ...Preventable
            sentAfterSecret { id tool server inputSummary }
            input @include(if: $isSecret)
            artifact { body @include(if: $isSecret) }
          }
        }
        pageInfo { hasNextPage endCursor }
      }
    }
  }`,
  [CallLine, Preventable],
);

type Occurrence = NonNullable<ResultOf<typeof EvidenceQuery>["reviewItem"]>["occurrences"]["nodes"][number];

const COMMAND_PREVIEW = 600;
const PROMPT_PREVIEW = 300;
/** An instruction that is slipped into a description is often at its end. */
const CHANGE_PREVIEW = 20_000;

type Props = { item: Item; after: string | null; children: (next: string) => ReactNode };

/** A few of an item's occurrences. `children` gives what leads to earlier ones. */
export function Evidence({ item, after, children }: Props) {
  const isSecret = item.kind === "secret";
  // Each risky call may be another command, and a decision covers them all.
  const first = item.kind === "risk" ? 10 : 3;
  return (
    <Loaded query={useGraph(EvidenceQuery, { id: item.id, first, after, isSecret })}>
      {({ reviewItem }) => {
        const { nodes = [], pageInfo } = reviewItem?.occurrences ?? {};
        const [latest] = nodes;
        return (
          <>
            {latest && !after && (
              <Prevention item={item} {...latest} isInInput={redactedLines(latest.call?.input).length > 0} />
            )}
            {nodes.map((occurrence) => (
              <Shown key={occurrence.evidenceId} occurrence={occurrence} isSecret={isSecret} />
            ))}
            {pageInfo?.hasNextPage && pageInfo.endCursor && (
              <div className="border-t empty:hidden">{children(pageInfo.endCursor)}</div>
            )}
          </>
        );
      }}
    </Loaded>
  );
}

function Shown({ occurrence, isSecret }: { occurrence: Occurrence; isSecret: boolean }) {
  const { call, tool, toolChange, source, summary, evidenceId, conversationId } = occurrence;
  if (occurrence.silence) return <SilenceEvidence {...occurrence} {...occurrence.silence} />;
  const action = call && (call.activity?.command ?? summary);
  const prompt = call ? call.prompt?.text : source === "request" && summary;
  const lines = isSecret ? redactedLines([call?.input, call?.artifact?.body, occurrence.message]) : [];
  const others = lines.filter((line) => !action?.includes(line));
  const page = { call: `/tool-calls/${evidenceId}`, request: `/requests/${evidenceId}` }[source];
  const step = page || source === "message" ? evidenceId : null;
  return (
    <article aria-label="Evidence" className="border-t">
      <div className="space-y-2 px-4 py-3">
        <header className="flex flex-wrap items-center gap-x-2 gap-y-1 text-muted wrap-anywhere">
          <span className="font-medium text-ink">
            {tool === null ? (
              source === "request" ? (
                "Model request"
              ) : (
                "Message"
              )
            ) : (
              <ToolName {...occurrence} tool={tool} />
            )}
          </span>
          {call && <UnusualRun call={call} />}
          <Person {...occurrence} />
          {occurrence.project && <ProjectName name={occurrence.project} />}
          <Time at={occurrence.at} />
          <span className="ml-auto flex gap-3">
            {page && (
              <Link to={page} className="link">
                Open the {source}
              </Link>
            )}
            {conversationId && (
              <Link
                to={href(`/conversations/${conversationId}`, { step: source === "request" ? null : step })}
                className="link"
              >
                Conversation
              </Link>
            )}
          </span>
        </header>
        {(call || prompt) && (
          <Part label="Prompt">
            {prompt ? (
              <LongText text={prompt} preview={PROMPT_PREVIEW} />
            ) : (
              <span className="text-muted">None was recorded before this call.</span>
            )}
          </Part>
        )}
        {call?.sentAfterSecret && call.sentAfterSecret.id !== call.id && (
          <Part label="Earlier">
            <Link to={`/tool-calls/${call.sentAfterSecret.id}`} className="link underline">
              <ToolName {...call.sentAfterSecret} />
            </Link>{" "}
            met a secret: <code className="code">{call.sentAfterSecret.inputSummary}</code>
          </Part>
        )}
        {action && (
          <Part label="Call">
            <pre className="code whitespace-pre-wrap">
              <LongText text={action} preview={COMMAND_PREVIEW} />
            </pre>
          </Part>
        )}
        {call?.decision?.reason && <Part label="Policy">{call.decision.reason}</Part>}
        {others.length > 0 && (
          <Part label="Redacted">
            {others.map((line) => (
              <Marked key={line} line={line} />
            ))}
          </Part>
        )}
      </div>
      {toolChange && (
        <div className="border-t">
          <DiffView
            before={side("First offered", toolChange.before)}
            after={side("Changed to", toolChange.after)}
            preview={CHANGE_PREVIEW}
          />
        </div>
      )}
    </article>
  );
}

const side = (label: string, value: unknown) => ({ label, value: value ?? "(too large to keep)", notes: [] });

function Part({ label, children }: { label: string; children: ReactNode }) {
  return (
    <div className="grid gap-x-3 sm:grid-cols-[4rem_minmax(0,1fr)]">
      <p className="text-xs leading-5 text-muted">{label}</p>
      <div className="min-w-0 wrap-anywhere">{children}</div>
    </div>
  );
}

function Marked({ line }: { line: string }) {
  return (
    <p className="code">
      {line.split(MARKER).map((part, index) => (
        <span key={index}>
          {index > 0 && <mark className="rounded-xs bg-bad-soft text-bad">{MARKER}</mark>}
          {part}
        </span>
      ))}
    </p>
  );
}
