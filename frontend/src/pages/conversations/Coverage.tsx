import { CircleCheck, CircleDashed, TriangleAlert } from "lucide-react";
import { graphql, type ResultOf } from "@/api/graphql";
import { Card } from "@/ui/Card";
import { VANTAGES } from "@/values/labels";

export const CoverageFields = graphql(
  "fragment CoverageFields on VantageCoverage { vantage reported isGap explanation }",
);

/** The API puts commands between backticks. */
const withCommands = (text: string) =>
  text.split("`").map((part, index) =>
    index % 2 ? (
      <code key={part} className="code">
        {part}
      </code>
    ) : (
      part
    ),
  );

/** Which vantage points reported in a session, and what a missing one means. */
export function Coverage({ coverage, alone }: { coverage: ResultOf<typeof CoverageFields>[]; alone?: boolean }) {
  if (!coverage.length) return null;
  return (
    <Card title="Coverage" detail={alone ? "without sub-agents' sessions" : "of this session"}>
      <ul className="space-y-2.5 px-4 py-3">
        {coverage.map(({ vantage, reported, isGap, explanation }) => {
          const [Icon, colour] = isGap
            ? [TriangleAlert, "text-warn"]
            : reported
              ? [CircleCheck, "text-good"]
              : [CircleDashed, "text-muted"];
          return (
            <li key={vantage} className="flex gap-2">
              <Icon className={`mt-0.75 ${colour}`} />
              <div className="min-w-0">
                <p>
                  <span className="font-medium">{VANTAGES[vantage]}</span>{" "}
                  <span className={colour}>{reported ? "reported" : "did not report"}</span>
                </p>
                <p className="text-xs leading-4.5 text-muted">{withCommands(explanation)}</p>
              </div>
            </li>
          );
        })}
      </ul>
    </Card>
  );
}
