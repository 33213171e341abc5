import { graphql, type ResultOf, type Schema } from "@/api/graphql";
import { formatBytes, formatDuration } from "@/lib/format";
import { Badge, Dot } from "@/ui/Badge";
import { Card } from "@/ui/Card";
import { Link } from "@/ui/Link";
import { CorrelationBadge, VerdictBadge } from "@/values/badges";
import { Identifier } from "@/values/Identifier";
import { VANTAGES } from "@/values/labels";
import { Time } from "@/values/Time";

export const SightingFields = graphql(`
  fragment SightingFields on Sighting {
    id kind vantage at joinedBy joinKey requestId verdict outcome durationMs isArtifact
    result { digest sizeBytes }
    event { name }
  }
`);

type Sighting = ResultOf<typeof SightingFields>;

const EVENTS: Record<Schema<"SightingKind">, string> = {
  INTENT: "The model asked for it",
  START: "About to run",
  RUN: "It ran",
  REFUSAL: "It ended without running",
  HISTORY: "The model was handed the result",
};

const JOINS: Record<Schema<"JoinedBy">, string> = {
  FIRST: "First seen",
  CALL_ID: "Joined by call id",
  EXECUTION_ID: "Joined by execution id",
  INFERRED: "Paired by tool, input and time",
};

export function Sightings({ sightings }: { sightings: Sighting[] }) {
  const start = Date.parse(sightings[0]?.at ?? "");
  return (
    <Card title="Sightings" detail="in time order">
      <ol className="p-4">
        {sightings.map((sighting, index) => (
          <li key={sighting.id} className="group flex gap-3">
            <div className="flex flex-col items-center gap-1.5 pt-1.5">
              <Dot tone={sighting.joinedBy === "INFERRED" ? "warn" : "accent"} />
              <span className="flex-1 border-l border-edge group-last:hidden" />
            </div>
            <div className="min-w-0 flex-1 space-y-0.5 pb-4 group-last:pb-0">
              <div className="flex justify-between gap-2">
                <span className="font-medium">{EVENTS[sighting.kind]}</span>
                {index ? (
                  <span className="whitespace-nowrap text-muted tabular-nums">
                    +{formatDuration(Date.parse(sighting.at) - start)}
                  </span>
                ) : (
                  <Time at={sighting.at} />
                )}
              </div>
              <Details sighting={sighting} />
            </div>
          </li>
        ))}
      </ol>
    </Card>
  );
}

function Details({ sighting }: { sighting: Sighting }) {
  const { result, requestId, verdict, durationMs } = sighting;
  return (
    <>
      <div className="flex flex-wrap items-center gap-x-2 gap-y-1 text-muted">
        <Badge tone="accent">{VANTAGES[sighting.vantage]}</Badge>
        {sighting.event?.name}
        {verdict && <VerdictBadge verdict={verdict} />}
        {durationMs !== null && <span>took {formatDuration(durationMs)}</span>}
        {requestId && (
          <Link to={`/requests/${requestId}`} className="link">
            Request
          </Link>
        )}
      </div>
      <div className="flex items-center gap-1.5 text-muted">
        <span className="whitespace-nowrap">{JOINS[sighting.joinedBy]}</span>
        {sighting.joinedBy === "INFERRED" && <CorrelationBadge correlation="INFERRED" />}
        {sighting.joinKey && <Identifier what="join key" value={sighting.joinKey} />}
      </div>
      {result && (
        <p className="text-muted">
          Saw {formatBytes(result.sizeBytes)}{" "}
          <code className="code" title={result.digest ?? undefined}>
            {result.digest?.slice(0, 10)}
          </code>
          {sighting.isArtifact && <span className="text-ink"> · kept as the artifact</span>}
        </p>
      )}
    </>
  );
}
