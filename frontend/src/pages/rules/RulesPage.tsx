import { Scale } from "lucide-react";
import { useSearchParams } from "react-router";
import { useGraph } from "@/api/client";
import { graphql, type ResultOf } from "@/api/graphql";
import { CALL_COLUMNS } from "@/pages/calls/columns";
import { Badge } from "@/ui/Badge";
import { Card } from "@/ui/Card";
import { DataTable } from "@/ui/DataTable";
import { Link } from "@/ui/Link";
import { Page } from "@/ui/Page";
import { Empty, Loaded, Notice } from "@/ui/states";
import { CallLine } from "@/values/call";
import { Time } from "@/values/Time";
import { DraftForm } from "./DraftForm";
import { draftIn, isDrafted, MODES, trialOf } from "./draft";
import { callCount, Trial } from "./Trial";

const RulebookQuery = graphql(
  `query Rulebook {
    rulebook {
      hitsSince configError awaitingRestart
      rules { name mode reason conditions { name values } hitCount recentHits { ...CallLine } }
    }
  }`,
  [CallLine],
);

type Rule = ResultOf<typeof RulebookQuery>["rulebook"]["rules"][number];

const TONES = { DENY: "bad", ASK: "warn", WARN: "neutral", ALLOW: "good" } as const;

function RuleEntry({ rule }: { rule: Rule }) {
  return (
    <li>
      <div className="flex flex-wrap items-center gap-x-3 gap-y-1 px-4 py-2.5">
        <Badge tone={TONES[rule.mode]}>{MODES[rule.mode].label}</Badge>
        <h3 className="font-semibold wrap-anywhere">{rule.name}</h3>
        {rule.conditions.map(({ name, values }) => (
          <span key={name} className="text-muted wrap-anywhere">
            {name} <span className="code text-ink">{values.join(", ")}</span>
          </span>
        ))}
        <span className="ml-auto flex gap-4">
          {rule.hitCount !== null && <span className="tabular-nums text-muted">{callCount(rule.hitCount)}</span>}
          <Link to={trialOf(rule)} className="link" aria-label={`Try ${rule.name} against history`}>
            Try
          </Link>
        </span>
        {rule.reason && <p className="w-full text-muted wrap-anywhere">{rule.reason}</p>}
      </div>
      {rule.recentHits.length > 0 && (
        <div className="mx-4 mb-3 overflow-clip rounded-md border">
          <DataTable dense label={`Latest hits of ${rule.name}`} columns={CALL_COLUMNS} rows={rule.recentHits} />
        </div>
      )}
    </li>
  );
}

export function Component() {
  const [params] = useSearchParams();
  const query = useGraph(RulebookQuery, {});
  const book = query.data?.rulebook;
  return (
    <Page
      title="Rules"
      summary="What agents may not do, or must ask about. For each thing that a call does, the first rule that matches wins."
    >
      {book?.configError && (
        <Notice tone="bad">The config file was not applied, and the last good one stays. {book.configError}</Notice>
      )}
      {book && book.awaitingRestart.length > 0 && (
        <Notice tone="warn">
          These parts of the config file have changed, and apply after a restart: {book.awaitingRestart.join(", ")}.
        </Notice>
      )}
      <Card title="Try a draft">
        <DraftForm />
        {isDrafted(params) && <Trial draft={draftIn(params)} />}
      </Card>
      <Card
        title="In force"
        detail={
          book?.rules[0] && (
            <>
              With their hits in all projects since <Time at={book.hitsSince} />
            </>
          )
        }
      >
        <Loaded query={query}>
          {({ rulebook: { rules } }) =>
            rules.length ? (
              <ol className="divide-y">
                {rules.map((rule) => (
                  <RuleEntry key={rule.name} rule={rule} />
                ))}
              </ol>
            ) : (
              <Empty icon={Scale} title="No rule is in force">
                Try one on your history first, and then add it to toolledger.toml.
                <Link to="/rules?name=no-force-push&risk=history-rewrite" className="link">
                  Which calls would a rule against force-pushes have stopped?
                </Link>
              </Empty>
            )
          }
        </Loaded>
      </Card>
    </Page>
  );
}
