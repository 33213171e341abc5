import clsx from "clsx";
import { useMemo } from "react";
import { diffRows, type Line, nearestPointer, stretchesOf } from "./diff";
import { JsonView, NodeNote, type Note } from "./JsonView";
import { LongText, Redacted } from "./LongText";

type Side = { label: string; value: unknown; notes: Note[] };

const LINE_PREVIEW = 300;

/** `preview` is how much of a changed line shows before a click. */
type Props = { before: Side; after: Side; preview?: number };

/** Two JSON values side by side, with changed lines marked and each note at its node. */
export function DiffView({ before, after, preview = LINE_PREVIEW }: Props) {
  const rows = useMemo(() => diffRows(before.value, after.value), [before.value, after.value]);
  if (!rows) {
    return (
      <div className="grid grid-cols-1 max-md:divide-y md:grid-cols-2 md:divide-x">
        {[before, after].map((side) => (
          <div key={side.label}>
            <p className="border-b bg-canvas px-4 py-1.5 text-xs text-muted">
              {side.label} (too long to compare by line)
            </p>
            <JsonView {...side} />
          </div>
        ))}
      </div>
    );
  }
  const beforeNotes = placed(
    before.notes,
    rows.map((row) => row.before),
  );
  const afterNotes = placed(
    after.notes,
    rows.map((row) => row.after),
  );
  return (
    <figure
      aria-label={`${before.label} beside ${after.label.toLowerCase()}`}
      tabIndex={0}
      className="max-h-[36rem] overflow-auto -outline-offset-2"
    >
      <table className="w-full min-w-[34rem] table-fixed">
        <thead className="sticky top-0 bg-canvas text-left text-xs text-muted">
          <tr className="divide-x *:px-4 *:py-1.5 *:font-medium">
            <th scope="col">{before.label}</th>
            <th scope="col">{after.label}</th>
          </tr>
        </thead>
        <tbody className="code">
          {[before, after].some(hasOnlyNotes) && (
            <tr className="divide-x align-top">
              {[before, after].map((side) => (
                <td key={side.label} className={clsx("px-4", side.value === null && "bg-canvas")}>
                  {hasOnlyNotes(side) && side.notes.map((note, index) => <NodeNote key={index} {...note} />)}
                </td>
              ))}
            </tr>
          )}
          {rows.map((row, index) => (
            <tr key={index} className="divide-x align-top">
              <Cell
                line={row.before}
                other={row.after}
                change={row.changed && "del"}
                notes={beforeNotes}
                preview={preview}
              />
              <Cell
                line={row.after}
                other={row.before}
                change={row.changed && "ins"}
                notes={afterNotes}
                preview={preview}
              />
            </tr>
          ))}
        </tbody>
      </table>
    </figure>
  );
}

/** With no value there is no line to put them on. */
const hasOnlyNotes = (side: Side) => side.value === null && side.notes.length > 0;

function placed(notes: Note[], lines: (Line | undefined)[]): Note[] {
  const known = new Set(lines.map((line) => line?.pointer));
  return notes.map((note) => ({ ...note, pointer: nearestPointer(note.pointer, known) }));
}

type CellProps = { line?: Line; other?: Line; change: "del" | "ins" | false; notes: Note[]; preview: number };

function Cell({ line, other, change, notes, preview }: CellProps) {
  if (!line) return <td className="bg-canvas" />;
  const Text = change || "span";
  return (
    <td
      data-pointer={line.pointer}
      className={clsx("pr-3", change === "del" && "bg-bad-soft", change === "ins" && "bg-good-soft")}
    >
      <div className="flex">
        <span aria-hidden className="w-4 shrink-0 text-center text-muted select-none">
          {change && (change === "del" ? "−" : "+")}
        </span>
        <div className="min-w-0" style={{ paddingLeft: `min(${line.depth * 2}ch, 50%)` }}>
          <Text className="no-underline wrap-anywhere">
            {change && other && line.text.length <= preview ? (
              <ChangedWords text={line.text} other={other.text} />
            ) : (
              <LongText text={line.text} preview={change ? preview : LINE_PREVIEW} />
            )}
          </Text>
          {notes
            .filter((note) => note.pointer === line.pointer)
            .map((note, index) => (
              <NodeNote key={index} {...note} />
            ))}
        </div>
      </div>
    </td>
  );
}

/** A sentence that is slipped into a long description would otherwise have to be hunted for. */
function ChangedWords({ text, other }: { text: string; other: string }) {
  const stretches = useMemo(() => stretchesOf(text, other), [text, other]) ?? [{ text, isChanged: false }];
  return stretches.map(({ text, isChanged }, index) => {
    const Stretch = isChanged ? "strong" : "span";
    return (
      <Stretch key={index} className={clsx(isChanged && "underline")}>
        <Redacted text={text} />
      </Stretch>
    );
  });
}
