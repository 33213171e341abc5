import clsx from "clsx";
import { graphql, type ResultOf } from "@/api/graphql";
import { Redacted } from "@/json/LongText";
import { formatCount, plural } from "@/lib/format";
import { changedSpans, cut, type Span, type Token } from "./emphasis";
import { Gap } from "./Gap";

export const DiffFields = graphql(
  "fragment DiffFields on FileDiff { path movedFrom deleted added removed linesLeftOut lines { kind old new tokens } }",
);

export type FileDiff = ResultOf<typeof DiffFields>;

const LOOKS = {
  ADDED: { sign: "+", line: "bg-good-soft", changed: "bg-mark-good/20", As: "ins" },
  REMOVED: { sign: "−", line: "bg-bad-soft", changed: "bg-mark-bad/15", As: "del" },
  SAME: { sign: "", line: "", changed: "", As: "span" },
} as const;

export function DiffSize({ diff: { added, removed, deleted } }: { diff: FileDiff }) {
  return (
    <span className="code flex shrink-0 gap-1.5">
      {added > 0 && <span className="text-good">+{formatCount(added)}</span>}
      {Boolean(removed) && <span className="text-bad">−{formatCount(removed ?? 0)}</span>}
      {deleted && <span className="font-sans text-bad">deleted</span>}
      {!deleted && removed === null && (
        <span className="font-sans text-muted" title="What the file held before was not reported.">
          whole file
        </span>
      )}
    </span>
  );
}

export function Diff({ diff, onMore }: { diff: FileDiff; onMore?: () => void }) {
  const lines = diff.lines.map((line) => ({ ...line, tokens: line.tokens as Token[] }));
  const spans = changedSpans(lines);
  const isNumbered = lines.some((line) => line.old !== null || line.new !== null);
  return (
    <figure aria-label={`Diff of ${diff.path}`} className="code empty:hidden">
      {lines.map(({ kind, tokens, ...number }, index) => {
        if (kind === "HUNK") {
          const text = tokens[0]?.[1].replace(/^@@(.*@@)?/, "");
          return (
            (index > 0 || text) && (
              <div key={index} className="bg-canvas px-3 text-muted wrap-anywhere">
                ⋯{text}
              </div>
            )
          );
        }
        const { sign, line, changed, As } = LOOKS[kind];
        return (
          <div key={index} className={clsx("flex pr-3", line)}>
            {isNumbered && (
              <span aria-hidden className="w-12 shrink-0 text-right text-muted select-none">
                {number.new ?? number.old}
              </span>
            )}
            <span aria-hidden className="w-7 shrink-0 text-center text-muted select-none">
              {sign}
            </span>
            <As className="min-h-5 min-w-0 whitespace-pre-wrap no-underline wrap-anywhere [tab-size:4]">
              <Code tokens={tokens} span={spans.get(index)} changed={changed} />
            </As>
          </div>
        );
      })}
      {diff.linesLeftOut > 0 && <Gap onMore={onMore}>{plural(diff.linesLeftOut, "more line")}</Gap>}
    </figure>
  );
}

function Code({ tokens, span, changed }: { tokens: Token[]; span?: Span; changed: string }) {
  return cut(tokens, span).map(({ name, text, isChanged }, index) =>
    name || isChanged ? (
      <span key={index} data-token={name ?? undefined} className={isChanged ? changed : undefined}>
        <Redacted text={text} />
      </span>
    ) : (
      <Redacted key={index} text={text} />
    ),
  );
}
