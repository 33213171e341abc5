import { graphql, type ResultOf } from "@/api/graphql";
import { JsonView } from "@/json/JsonView";
import { FindingFields } from "@/pages/findings/FindingList";
import { Card } from "@/ui/Card";
import { WHY_MISSING } from "@/values/labels";

export const InputFields = graphql(
  `fragment InputFields on ToolCall { input inputMissing inputIsPartial incomplete inputFindings { ...FindingFields } }`,
  [FindingFields],
);

export function CallInput({ call }: { call: ResultOf<typeof InputFields> }) {
  const gap = call.incomplete
    ? "incomplete: the stream ended before the model had finished"
    : call.inputIsPartial && "incomplete: only a part of it was reported";
  return (
    <Card title="Input" detail={gap}>
      {call.inputMissing ? (
        <p className="px-4 py-3 text-muted">The input is not kept. {WHY_MISSING[call.inputMissing]}</p>
      ) : (
        <JsonView label="Input" value={call.input} />
      )}
    </Card>
  );
}
