import { useGraph } from "@/api/client";
import { graphql } from "@/api/graphql";
import { formatCount } from "@/lib/format";
import { CALL_COLUMNS } from "@/pages/calls/columns";
import { Fact, Facts } from "@/ui/Card";
import { CopyButton } from "@/ui/Copy";
import { DataTable } from "@/ui/DataTable";
import { Loaded, Notice } from "@/ui/states";
import { CallLine } from "@/values/call";
import { Time } from "@/values/Time";
import { type Draft, MODES } from "./draft";

const TrialQuery = graphql(
  `query RuleTrial($draft: RuleDraft!) {
    tryRule(draft: $draft) {
      toml count stoppedAt users { name calls } projects { name calls } calls { ...CallLine }
    }
  }`,
  [CallLine],
);

export const callCount = (count: number) => `${formatCount(count)} ${count === 1 ? "call" : "calls"}`;

const shares = (rows: { name: string; calls: number }[]) =>
  rows.map(({ name, calls }) => `${name} (${formatCount(calls)})`).join(", ") || null;

export function Trial({ draft }: { draft: Draft }) {
  const query = useGraph(TrialQuery, { draft });
  if (query.error) {
    return (
      <div className="border-t p-4">
        <Notice tone="bad">This draft could not be tried: {query.error.message}</Notice>
      </div>
    );
  }
  return (
    <Loaded query={query}>
      {({ tryRule: { toml, count, stoppedAt, users, projects, calls } }) => (
        <>
          <div className="grid grid-cols-1 gap-x-4 border-t lg:grid-cols-2">
            <div>
              <p role="status" className="px-4 pt-3 text-base font-semibold">
                It would have {MODES[draft.mode].wouldHave} {callCount(count)}
              </p>
              <p className="px-4 text-muted">
                {stoppedAt ? (
                  <>
                    Since <Time at={stoppedAt} />. Older calls were not tried.
                  </>
                ) : (
                  "In all of this workspace's history."
                )}
                {count > calls.length && ` The latest ${calls.length} are listed.`}
              </p>
              <Facts>
                <Fact label="Users">{shares(users)}</Fact>
                <Fact label="Projects">{shares(projects)}</Fact>
              </Facts>
            </div>
            <div className="min-w-0 px-4 py-3">
              <p className="mb-1 text-xs text-muted">
                To turn it on, add this to toolledger.toml. It needs no restart, and rules above it come first.
              </p>
              <div className="flex items-start justify-between gap-3 rounded-md border bg-canvas px-3 py-2">
                <pre className="code whitespace-pre-wrap wrap-anywhere">{toml}</pre>
                <CopyButton what="rule" text={toml} />
              </div>
            </div>
          </div>
          {calls.length > 0 && (
            <div className="border-t">
              <DataTable label="Calls that the draft matches" columns={CALL_COLUMNS} rows={calls} />
            </div>
          )}
        </>
      )}
    </Loaded>
  );
}
