import { MessageSquare } from "lucide-react";
import { ActivityFields, Command, OutputAndDiffs } from "@/activity/Activity";
import { DiffSize } from "@/activity/Diff";
import { graphql, type ResultOf } from "@/api/graphql";
import { head } from "@/lib/format";
import { CARD } from "@/ui/Card";
import { Link } from "@/ui/Link";
import { CallFlags, CallLine, ToolName } from "@/values/call";
import { fileHistory, inContext } from "@/values/effects";
import { FilePath } from "@/values/FilePath";
import { Person } from "@/values/Person";
import { PlaceLine } from "@/values/Place";
import { Time } from "@/values/Time";

export const ChangeFields = graphql(
  `fragment ChangeFields on ToolCall {
    ...CallLine attempted conversationId
    effects { kind target path }
    prompt { excerpt }
    activity { ...ActivityFields }
  }`,
  [CallLine, ActivityFields],
);

const COMMAND_LENGTH = 300;
const NAMED_FILES = 3;

/** One call's change, with who asked for it and why. With `file`, only what concerns that one. */
export function Change({ call, file }: { call: ResultOf<typeof ChangeFields>; file?: string }) {
  const { activity, project } = call;
  const changed = call.effects.filter(
    ({ kind, path }) => (kind === "WRITE" || kind === "DELETE") && (!file || path === file),
  );
  const diffs = activity.changes.filter((diff) => changed.some(({ target }) => target === diff.path));
  const only = changed.length === 1 || file ? diffs[0] : undefined;
  const isDeleted = changed.every(({ kind }) => kind === "DELETE");
  return (
    <article aria-label={`${call.tool} call`} className={CARD}>
      <header className="space-y-1 px-3 py-2">
        <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
          {!file &&
            changed.slice(0, NAMED_FILES).map(({ kind, target, path }) => (
              <Link
                key={kind + target}
                to={path ? fileHistory(project, path) : `/tool-calls/${call.id}`}
                className="min-w-0 rounded-xs font-medium hover:text-accent"
              >
                <FilePath path={path ?? target} />
              </Link>
            ))}
          {!file && changed.length > NAMED_FILES && (
            <span className="text-muted">and {changed.length - NAMED_FILES} more</span>
          )}
          <Link to={`/tool-calls/${call.id}`} className={file ? "link font-medium" : "link"}>
            <ToolName {...call} />
          </Link>
          {only && <DiffSize diff={only} />}
          <CallFlags call={call} />
          <span className="ml-auto text-muted">
            <Person {...call} /> · <Time at={call.createdAt} />
            <PlaceLine project={file ? null : project} branch={call.branch} />
          </span>
        </div>
        {call.conversationId && (
          <Link
            to={inContext(call)}
            className="flex h-6 w-fit max-w-full items-center gap-1.5 rounded-xs text-muted hover:text-accent"
          >
            <MessageSquare />
            <span className="sr-only">In its conversation, after the prompt:</span>
            <span className="truncate">{call.prompt?.excerpt ?? "No prompt was seen"}</span>
          </Link>
        )}
      </header>
      {activity.command !== null && (
        <div className="border-t bg-canvas px-3 py-1.5">
          <Command
            text={head(activity.command, COMMAND_LENGTH) + (activity.command.length > COMMAND_LENGTH ? "…" : "")}
          />
        </div>
      )}
      {diffs.length ? (
        <OutputAndDiffs call={call} isFileNamed={Boolean(only)} paths={diffs.map(({ path }) => path)} />
      ) : (
        <p className="border-t px-3 py-1.5 text-xs text-muted">
          {isDeleted ? "Deleted." : "There is no diff: the input does not spell out the new text, or is too large."}
        </p>
      )}
    </article>
  );
}
