import { ActivityFields, Command, ExitCode, OutputAndDiffs } from "@/activity/Activity";
import { graphql, type ResultOf } from "@/api/graphql";
import { useSelection } from "@/lib/url";
import { FullResult } from "@/result/FullResult";
import { ResultCard, ResultFields } from "@/result/ResultCard";
import { Card } from "@/ui/Card";
import { CopyButton } from "@/ui/Copy";
import { Link } from "@/ui/Link";
import { Empty } from "@/ui/states";
import { EVIDENCE } from "@/values/runs";

export const HappenedFields = graphql(
  `fragment HappenedFields on ToolCall {
    id failed attempted cwd runEvidence activity(lines: 60) { ...ActivityFields } artifact { ...ResultFields }
  }`,
  [ActivityFields, ResultFields],
);

/** A command or an edit is drawn as in its session. Any other result, and one that this cannot show, has its preview. */
export function Happened({ call }: { call: ResultOf<typeof HappenedFields> }) {
  const [full, setFull] = useSelection("full");
  const { activity, artifact } = call;
  const { command, changes, output } = activity;
  const hasOwnCard = command !== null || changes.length > 0;
  const isResultDrawn = hasOwnCard && (output || command === null) && artifact?.provenance.source !== "GATEWAY_HISTORY";
  const openArtifact = artifact && (
    <Link to={`/artifacts/${artifact.id}`} className="link">
      Open artifact
    </Link>
  );
  return (
    <>
      {hasOwnCard && (
        <Card
          title={command === null ? "Change" : "Command"}
          detail={<ExitCode activity={activity} />}
          actions={isResultDrawn && openArtifact}
        >
          {command !== null && (
            <div className="flex justify-between gap-3 bg-canvas px-3 py-2">
              <Command text={command} />
              <CopyButton what="command" text={command} />
            </div>
          )}
          <div className="first-of-type:-mt-px">
            <OutputAndDiffs call={isResultDrawn ? call : { ...call, activity: { ...activity, output: null } }} />
          </div>
          {isResultDrawn && artifact && !artifact.bodyMissing && (
            <FullResult artifact={artifact} open={full !== null} onOpen={setFull} />
          )}
        </Card>
      )}
      {artifact ? (
        (!isResultDrawn || artifact.bodyMissing) && <ResultCard artifact={artifact} actions={openArtifact} />
      ) : (
        <Card title="Result">
          <Empty title="No result was seen">{EVIDENCE[call.runEvidence].meaning}</Empty>
        </Card>
      )}
    </>
  );
}
