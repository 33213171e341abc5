import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useRef, useState } from "react";
import { request } from "@/api/client";
import { graphql } from "@/api/graphql";
import { plural } from "@/lib/format";
import { Button } from "@/ui/Button";
import { CARD } from "@/ui/Card";
import { Notice } from "@/ui/states";
import { type Item, STATUSES, type Status } from "./item";
import { useKeys } from "./keys";

const Decide = graphql(`
  mutation Decide($ids: [ID!]!, $status: ReviewStatus!, $note: String, $revisions: [String!]) {
    reviewMany(ids: $ids, status: $status, note: $note, revisions: $revisions) { id }
  }
`);

const CHOICES: { status: Status; label: string; key: string; hint: string }[] = [
  { status: "RESOLVED", label: "Resolve", key: "e", hint: "It is dealt with. It opens again if it recurs." },
  { status: "ACCEPTED", label: "Accept", key: "a", hint: "It is real, and all right. It stays quiet." },
  { status: "FALSE_POSITIVE", label: "False", key: "f", hint: "It is not what it seemed. It stays quiet." },
  { status: "OPEN", label: "Reopen", key: "u", hint: "Takes back its decision, or else your last one." },
];

type Props = { items: Item[]; isBulk: boolean; onDecided: (ids: string[]) => void; onUndone: (id: string) => void };
type Decision = { ids: string[]; status: Status; note?: string; revisions?: string[]; isUndo?: boolean };

/** Decides on the ticked items, or else on the one that is shown. */
export function DecisionBar({ items, isBulk, onDecided, onUndone }: Props) {
  const ids = items.map(({ id }) => id);
  // A note stays with what it was written for.
  const [notes, setNotes] = useState<Record<string, string>>({});
  const subject = isBulk ? "ticked" : String(ids[0]);
  const note = notes[subject] ?? "";
  const setNote = (text: string) => setNotes((all) => ({ ...all, [subject]: text }));
  const field = useRef<HTMLInputElement>(null);
  const client = useQueryClient();
  const decision = useMutation({
    mutationFn: ({ isUndo: _, ...chosen }: Decision) => request(Decide, chosen),
    onSuccess: (_, { ids, isUndo }) => (isUndo ? ids[0] && onUndone(ids[0]) : onDecided(ids)),
    onSettled: () => void client.invalidateQueries(),
  });
  const done = decision.isSuccess && decision.variables;
  const undo =
    done && done.status !== "OPEN" ? () => decision.mutate({ ids: done.ids, status: "OPEN", isUndo: true }) : undefined;

  function decide(status: Status) {
    if (decision.isPending || !items.length) return;
    const changesNothing = status === "OPEN" && !note && items.every((item) => item.status === "OPEN");
    if (changesNothing) return undo?.();
    const revisions = items.map(({ revision }) => revision);
    decision.mutate({ ids, status, note, revisions }, { onSuccess: () => setNote("") });
  }
  // A key that is held down must not go through the list.
  const keys = CHOICES.map(({ key, status }) => [key, (event: KeyboardEvent) => event.repeat || decide(status)]);
  useKeys({ ...Object.fromEntries(keys), n: () => field.current?.focus() });

  return (
    <section aria-label="Decision" className={`${CARD} flex flex-col gap-2 p-3`}>
      <div className="flex flex-wrap items-center gap-2">
        <input
          ref={field}
          aria-label="Note"
          autoComplete="off"
          placeholder={isBulk ? `A note on ${plural(ids.length, "ticked item")}` : "A note, if you like"}
          className="control min-w-0 flex-[1_1_12rem]"
          value={note}
          onChange={(event) => setNote(event.target.value)}
          onKeyDown={(event) => ["Enter", "Escape"].includes(event.key) && event.currentTarget.blur()}
        />
        {CHOICES.map(({ status, label, key, hint }) => (
          <Button
            key={status}
            variant={status === "RESOLVED" ? "primary" : status === "OPEN" ? "quiet" : "plain"}
            title={hint}
            aria-keyshortcuts={key}
            onClick={() => decide(status)}
          >
            {isBulk ? `${label} ${ids.length}` : label}
            <kbd aria-hidden className="font-normal max-sm:hidden">
              {key}
            </kbd>
          </Button>
        ))}
      </div>
      {decision.error && <Notice tone="bad">{decision.error.message}</Notice>}
      <p role="status" className="text-xs text-muted empty:hidden">
        {done && `${plural(done.ids.length, "item")} marked as ${STATUSES[done.status].label.toLowerCase()}.`}
        {done && undo && (
          <button type="button" className="link ml-2" onClick={undo}>
            Reopen {done.ids.length > 1 ? "them" : "it"}
          </button>
        )}
      </p>
    </section>
  );
}
