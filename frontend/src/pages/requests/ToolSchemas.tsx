import { graphql, type ResultOf } from "@/api/graphql";
import { DiffView } from "@/json/DiffView";
import type { Note } from "@/json/JsonView";
import { LongText } from "@/json/LongText";
import { formatCount, plural } from "@/lib/format";
import { useSelection } from "@/lib/url";
import { Badge, type Tone } from "@/ui/Badge";
import { Card } from "@/ui/Card";

export const SchemaPairFields = graphql(`
  fragment SchemaPairFields on ToolSchemaPair {
    name preparedName description offered prepared rewritten
    changes { rule pointer message lossy }
    geminiHits { rule pointer message }
    geminiWarnings { rule pointer message }
  }
`);

type Pair = ResultOf<typeof SchemaPairFields>;

const DESCRIPTION_PREVIEW = 240;

const urgency = (pair: Pair) => (pair.geminiHits.length ? 3 : pair.geminiWarnings.length ? 2 : pair.rewritten ? 1 : 0);

/** Each tool's name, with a number from the second tool of that name on. */
function keysOf(pairs: Pair[]): Map<Pair, string> {
  const counts = new Map<string, number>();
  return new Map(
    pairs.map((pair) => {
      const count = (counts.get(pair.name) ?? 0) + 1;
      counts.set(pair.name, count);
      return [pair, count > 1 ? `${pair.name} (${count})` : pair.name];
    }),
  );
}

/** The tools that need a look come first, so the first one opens by itself. */
export function ToolSchemas({ pairs }: { pairs: Pair[] }) {
  const [selected, select] = useSelection("schema");
  const sorted = pairs.toSorted((a, b) => urgency(b) - urgency(a));
  const keys = keysOf(pairs);
  const current = sorted.find((pair) => keys.get(pair) === selected) ?? sorted[0];
  const refused = pairs.filter((pair) => pair.geminiHits.length).length;
  const rewritten = pairs.filter((pair) => pair.rewritten && pair.preparedName !== null).length;
  return (
    <Card
      title="Tool schemas"
      detail={`${plural(pairs.length, "tool")}, ${formatCount(rewritten)} rewritten`}
      actions={refused > 0 && <Badge tone="bad">Gemini would refuse {plural(refused, "tool")} as offered</Badge>}
    >
      {current ? (
        <div className="grid grid-cols-1 lg:grid-cols-[17rem_minmax(0,1fr)]">
          <ul
            aria-label="Tools"
            className="max-h-48 overflow-y-auto p-1.5 max-lg:border-b lg:max-h-[40rem] lg:border-r"
          >
            {sorted.map((pair, index) => (
              <li key={index}>
                <button
                  type="button"
                  aria-current={pair === current}
                  onClick={() => select(keys.get(pair))}
                  className="option aria-[current=true]:bg-accent-soft"
                >
                  <span className="flex-1 truncate" title={pair.name}>
                    {keys.get(pair)}
                  </span>
                  <PairBadge pair={pair} />
                </button>
              </li>
            ))}
          </ul>
          <PairView key={keys.get(current)} pair={current} />
        </div>
      ) : (
        <p className="px-4 py-3 text-muted">The client offered no tools.</p>
      )}
    </Card>
  );
}

function PairBadge({ pair }: { pair: Pair }) {
  if (pair.geminiHits.length) return <Badge tone="bad">{plural(pair.geminiHits.length, "hit")}</Badge>;
  if (pair.geminiWarnings.length) return <Badge tone="warn">{plural(pair.geminiWarnings.length, "warning")}</Badge>;
  if (pair.preparedName === null) return <Badge tone="neutral">Not sent</Badge>;
  return pair.rewritten && <Badge tone="accent">Rewritten</Badge>;
}

const note = ({ rule, pointer, message }: Pair["geminiHits"][number], tone: Tone, lead: string): Note => ({
  pointer,
  tone,
  title: `${lead}:`,
  text: `${message} (${rule})`,
});

function PairView({ pair }: { pair: Pair }) {
  const hits = [
    ...pair.geminiHits.map((hit) => note(hit, "bad", "Gemini refuses")),
    ...pair.geminiWarnings.map((hit) => note(hit, "warn", "Gemini may refuse")),
  ];
  const changes = pair.changes.map((change) =>
    change.lossy
      ? note(change, "warn", pair.preparedName === null ? "Left out" : "Changed, with loss")
      : note(change, "accent", "Changed"),
  );
  return (
    <div>
      <div className="space-y-1 border-b px-4 py-2.5">
        <div className="flex flex-wrap items-center gap-2">
          <h3 className="font-semibold wrap-anywhere">{pair.name}</h3>
          <Badge tone={pair.rewritten ? "accent" : "neutral"}>
            {pair.preparedName === null ? "Not sent" : pair.rewritten ? "Rewritten" : "Sent as offered"}
          </Badge>
          {pair.preparedName && pair.preparedName !== pair.name && (
            <span className="text-muted wrap-anywhere">sent as {pair.preparedName}</span>
          )}
        </div>
        {pair.description && (
          <p className="text-muted wrap-anywhere">
            <LongText text={pair.description} preview={DESCRIPTION_PREVIEW} />
          </p>
        )}
      </div>
      <DiffView
        before={{ label: "Offered by the client", value: pair.offered, notes: hits }}
        after={{ label: "Prepared for the provider", value: pair.prepared, notes: changes }}
      />
    </div>
  );
}
