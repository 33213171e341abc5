import { graphql, type ResultOf } from "@/api/graphql";
import { Badge } from "@/ui/Badge";
import { Card, Fact, Facts } from "@/ui/Card";
import { Link } from "@/ui/Link";
import { Notice } from "@/ui/states";
import { callsWith, EFFECTS_CAVEAT, type EffectKind, fileHistory } from "@/values/effects";
import { RISKS, riskLabel, SECRET_THEN_SEND } from "@/values/risks";

export const EffectFields = graphql(`
  fragment EffectFields on ToolCall {
    id project cwd branch machine attempted risks effectsUnknown
    effects { kind target path }
    sentAfterSecret { id tool inputSummary }
  }
`);

type Call = ResultOf<typeof EffectFields>;

const KINDS: Record<EffectKind, string> = {
  WRITE: "Writes",
  DELETE: "Deletes",
  READ: "Reads",
  HOST: "Hosts",
  PACKAGE: "Packages",
  PROGRAM: "Programs",
};

export function RiskNotices({ call: { id, risks, sentAfterSecret: source } }: { call: Call }) {
  if (!risks.length && !source) return null;
  return (
    <Notice tone="bad" role="note">
      {source && (
        <p>
          <b className="font-semibold">{riskLabel(SECRET_THEN_SEND)}.</b> It sends data out,{" "}
          {source.id === id ? (
            "and itself holds a secret or reads a credential file."
          ) : (
            <>
              after its session met a secret or a credential file in{" "}
              <Link to={`/tool-calls/${source.id}`}>
                {source.tool} {source.inputSummary}
              </Link>
              .
            </>
          )}
        </p>
      )}
      {risks.map((risk) => (
        <p key={risk}>
          <b className="font-semibold">{riskLabel(risk)}.</b> {RISKS[risk]?.meaning}
        </p>
      ))}
    </Notice>
  );
}

export function Effects({ call }: { call: Call }) {
  const { project, attempted, effects, effectsUnknown } = call;
  const byKind = Map.groupBy(effects, ({ kind }) => kind);
  const rowsOf = ({ kind, target, path }: Call["effects"][number]) =>
    path && kind !== "READ" && !attempted ? fileHistory(project, path) : callsWith(kind, target);
  return (
    <Card
      title="Effects"
      actions={
        attempted &&
        effects.length > 0 && (
          <Badge tone="warn" hint="The call failed, was stopped, or is not known to have run.">
            Attempted
          </Badge>
        )
      }
    >
      {effects.length > 0 && (
        <Facts className="pb-0">
          {(Object.keys(KINDS) as EffectKind[])
            .filter((kind) => byKind.has(kind))
            .map((kind) => (
              <Fact key={kind} label={KINDS[kind]} wide>
                {byKind.get(kind)?.map((effect) => (
                  <Link key={effect.target} to={rowsOf(effect)} className="link code mr-2 leading-6">
                    {effect.path ?? effect.target}
                  </Link>
                ))}
              </Fact>
            ))}
        </Facts>
      )}
      <div className="space-y-2 px-4 py-3">
        {effectsUnknown ? (
          <Notice tone="warn">
            {effects.length ? "It may do more." : "Its effects are unknown."} {effectsUnknown}
          </Notice>
        ) : (
          !effects.length && <p>Its input names no file, program, host or package.</p>
        )}
        <p className="text-xs text-muted">{EFFECTS_CAVEAT}</p>
      </div>
    </Card>
  );
}
