import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useRef, useState } from "react";
import { request } from "@/api/client";
import { graphql } from "@/api/graphql";
import { plural } from "@/lib/format";
import { Button } from "@/ui/Button";
import { CARD } from "@/ui/Card";
import { Notice } from "@/ui/states";
import { STATUSES, type Status } from "./item";
import { useKeys } from "./keys";

const Decide = graphql(`
  mutation Decide($ids: [ID!]!, $status: ReviewStatus!, $note: String) {
    reviewMany(ids: $ids, status: $status, note: $note) { id }
  }
`);

const CHOICES: { status: Status; label: string; key: string; hint: string }[] = [
  { status: "RESOLVED", label: "Resolve", key: "e", hint: "It is dealt with. It opens again if it recurs." },
  { status: "ACCEPTED", label: "Accept", key: "a", hint: "It is real, and all right. It stays quiet." },
  { status: "FALSE_POSITIVE", label: "False", key: "f", hint: "It is not what it seemed. It stays quiet." },
  { status: "OPEN", label: "Reopen", key: "u", hint: "Takes a decision back." },
];

type Props = { ids: string[]; isBulk: boolean; onDecided: (ids: string[]) => void };

/** Decides on the ticked items, or else on the one that is shown. */
export function DecisionBar({ ids, isBulk, onDecided }: Props) {
  const [note, setNote] = useState("");
  const field = useRef<HTMLInputElement>(null);
  const client = useQueryClient();
  const decision = useMutation({
    mutationFn: (chosen: { ids: string[]; status: Status }) => request(Decide, { ...chosen, note }),
    onSuccess: (_, chosen) => {
      setNote("");
      onDecided(chosen.ids);
      void client.invalidateQueries();
    },
  });
  const decide = (status: Status) => decision.isPending || decision.mutate({ ids, status });
  // A key that is held down must not go through the list.
  const keys = CHOICES.map(({ key, status }) => [key, (event: KeyboardEvent) => event.repeat || decide(status)]);
  useKeys({ ...Object.fromEntries(keys), n: () => field.current?.focus() });

  const done = decision.isSuccess && decision.variables;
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
        {done && done.status !== "OPEN" && (
          <button type="button" className="link ml-2" onClick={() => decision.mutate({ ...done, status: "OPEN" })}>
            Reopen {done.ids.length > 1 ? "them" : "it"}
          </button>
        )}
      </p>
    </section>
  );
}
