import clsx from "clsx";
import { ChevronRight } from "lucide-react";
import { createContext, use, useMemo, useState } from "react";
import { formatCount, plural } from "@/lib/format";
import { TONES, type Tone } from "@/ui/Badge";
import { CopyButton } from "@/ui/Copy";
import { LongText } from "./LongText";
import { CHILDREN_A_STEP, childPointer, keysOf, nearestNode, openAtFirst, pathsTo } from "./outline";
import { isContainer } from "./parse";

/** Something to say about the node at a JSON Pointer. Backticks in `text` mark code. */
export type Note = { pointer: string; tone: Tone; title: string; text: string };

export function NodeNote({ tone, title, text }: Note) {
  return (
    <div
      role="note"
      className={clsx("my-1 w-fit rounded border border-current/30 px-2 py-0.5 font-sans wrap-anywhere", TONES[tone])}
    >
      <span className="font-semibold">{title}</span>{" "}
      {text.split("`").map((part, index) =>
        index % 2 ? (
          <code key={index} className="font-mono">
            {part}
          </code>
        ) : (
          part
        ),
      )}
    </div>
  );
}

const KEY_PREVIEW = 200;
const NO_NOTES: Note[] = [];
const Outline = createContext({ open: new Set<string>(), noted: new Set<string>(), notes: NO_NOTES });

/** A JSON tree whose cost does not depend on the value's size: it draws a bounded part, and more on request. */
export function JsonView({ value, label, notes = NO_NOTES }: { value: unknown; label: string; notes?: Note[] }) {
  const outline = useMemo(() => {
    const placed = notes.map((note) => ({ ...note, pointer: nearestNode(value, note.pointer) }));
    const noted = pathsTo(placed.map((note) => note.pointer));
    return { open: new Set([...openAtFirst(value), ...noted]), noted, notes: placed };
  }, [value, notes]);
  return (
    <div className="relative min-w-0">
      <figure
        aria-label={label}
        tabIndex={0}
        className="code max-h-[36rem] overflow-auto py-2.5 pr-9 pl-7 -outline-offset-2"
      >
        <Outline value={outline}>
          <Node value={value} pointer="" />
        </Outline>
      </figure>
      <span className="absolute top-2 right-3">
        <CopyButton what={label} text={() => JSON.stringify(value, null, 2)} />
      </span>
    </div>
  );
}

type NodeProps<Value> = { name?: string; value: Value; pointer: string };

function Node({ name, value, pointer }: NodeProps<unknown>) {
  const notes = use(Outline).notes.filter((note) => note.pointer === pointer);
  const node = isContainer(value) ? (
    <Container name={name} value={value} pointer={pointer} />
  ) : (
    <div className="whitespace-pre-wrap wrap-anywhere">
      <Key name={name} />
      {typeof value === "string" ? (
        <span className="text-good">
          "<LongText text={value} />"
        </span>
      ) : (
        <span className="text-accent">{JSON.stringify(value)}</span>
      )}
    </div>
  );
  if (!notes.length) return node;
  return (
    <div data-pointer={pointer}>
      {notes.map((note, index) => (
        <NodeNote key={index} {...note} />
      ))}
      {node}
    </div>
  );
}

function Key({ name }: { name?: string }) {
  if (name === undefined) return null;
  return (
    <>
      <LongText text={name} preview={KEY_PREVIEW} />
      <span className="text-muted">: </span>
    </>
  );
}

function Container({ name, value, pointer }: NodeProps<Record<string, unknown>>) {
  const [toggled, setToggled] = useState<boolean>();
  const startsOpen = use(Outline).open.has(pointer);
  const open = toggled ?? startsOpen;
  const keys = useMemo(() => keysOf(value), [value]);
  const [opening, closing, noun] = Array.isArray(value) ? ["[", "]", "item"] : ["{", "}", "key"];
  const expanded = open && keys.count > 0;
  return (
    <div className="relative wrap-anywhere">
      {keys.count > 0 && (
        <button
          type="button"
          aria-expanded={open}
          aria-label={pointer || "Whole value"}
          onClick={() => setToggled(!open)}
          className="absolute -left-5 grid size-5 place-items-center rounded text-muted hover:bg-raised"
        >
          <ChevronRight className={clsx("size-3", open && "rotate-90")} />
        </button>
      )}
      <Key name={name} />
      <span className="text-muted">
        {opening}
        {!expanded && `${keys.count ? ` ${plural(keys.count, noun)} ` : ""}${closing}`}
      </span>
      {expanded && (
        <>
          <Children value={value} pointer={pointer} keys={keys} />
          <span className="text-muted">{closing}</span>
        </>
      )}
    </div>
  );
}

function Children({ value, pointer, keys }: NodeProps<Record<string, unknown>> & { keys: ReturnType<typeof keysOf> }) {
  const [fromStart, setFromStart] = useState(CHILDREN_A_STEP);
  const [fromEnd, setFromEnd] = useState(0);
  const start = Math.min(fromStart, keys.count);
  const end = Math.max(start, keys.count - fromEnd);
  const between = (first: number, last: number) =>
    Array.from({ length: last - first }, (_, offset) => keys.at(first + offset));
  const child = (key: string) => <Node key={key} name={key} value={value[key]} pointer={childPointer(pointer, key)} />;
  // A node with a note is drawn wherever it is among the children.
  const { noted } = use(Outline);
  const marked = noted.has(pointer) ? between(start, end).filter((key) => noted.has(childPointer(pointer, key))) : [];
  return (
    <div className="ml-0.5 border-l pl-5">
      {between(0, start).map(child)}
      {start + marked.length < end && (
        <div className="flex gap-3 py-0.5 font-sans text-muted">
          {formatCount(end - start - marked.length)} more
          <button type="button" className="link" onClick={() => setFromStart(fromStart + CHILDREN_A_STEP)}>
            Show next
          </button>
          <button type="button" className="link" onClick={() => setFromEnd(fromEnd + CHILDREN_A_STEP)}>
            Show last
          </button>
        </div>
      )}
      {[...marked, ...between(end, keys.count)].map(child)}
    </div>
  );
}
