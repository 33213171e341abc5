import { type ComponentType, Fragment, useState } from "react";
import { formatCount, head, visible } from "@/lib/format";
import { STRING_PREVIEW } from "./outline";

const CHARACTERS_A_STEP = 20_000;
const REDACTION = /(\[REDACTED[A-Z_]*\])/;

/** Recorded text, with each redaction marked. */
export function Redacted({ text }: { text: string }) {
  return visible(text)
    .split(REDACTION)
    .map((part, index) =>
      index % 2 ? (
        <mark key={index} className="rounded-sm bg-bad-soft px-0.5 text-bad">
          {part}
        </mark>
      ) : (
        <Fragment key={index}>{part}</Fragment>
      ),
    );
}

type Props = { text: string; preview?: number; as?: ComponentType<{ text: string }> };

/** Recorded text of any length: its start, with more on request. */
export function LongText({ text, preview = STRING_PREVIEW, as: Text = Redacted }: Props) {
  const [length, setLength] = useState(preview);
  const shown = head(text, length);
  return (
    <>
      <Text text={shown} />
      {shown.length < text.length && (
        <button type="button" className="link ml-1 font-sans" onClick={() => setLength(length + CHARACTERS_A_STEP)}>
          … show more ({formatCount(text.length - shown.length)} characters left)
        </button>
      )}
    </>
  );
}
