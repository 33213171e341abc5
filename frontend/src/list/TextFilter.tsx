import { Autocomplete } from "@base-ui/react/autocomplete";
import clsx from "clsx";
import { Search, X } from "lucide-react";
import { type FocusEvent, useState } from "react";
import { useGraph } from "@/api/client";
import { graphql } from "@/api/graphql";
import { useDraft } from "@/lib/draft";
import { unspelled, visible } from "@/lib/format";
import type { FilterSpec } from "./filters";

const SuggestionsQuery = graphql(
  "query Suggestions($field: SuggestedField!, $text: String!) { suggestions(field: $field, text: $text) }",
);

let isMouseDown = false;
for (const type of ["mousedown", "mouseup", "keydown"]) {
  addEventListener(type, () => (isMouseDown = type === "mousedown"), { capture: true });
}

type Props = { spec: FilterSpec & { kind: "search" | "text" }; value: string; onChange: (value: string) => void };

/** Applies what was typed on Enter, on picking a suggestion, or on leaving the field. */
export function TextFilter({ spec, value, onChange }: Props) {
  const [draft, setDraft] = useDraft(visible(value));
  const [open, setOpen] = useState(false);
  const field = spec.kind === "text" ? spec.suggest : undefined;
  const variables = { field: field ?? "USER", text: unspelled(draft.trim()) };
  const query = useGraph(SuggestionsQuery, variables, { enabled: open && Boolean(field), keepOld: true });
  const suggestions = query.data?.suggestions.map(visible) ?? [];
  const isSearch = spec.kind === "search";

  function apply(text: string) {
    setOpen(false);
    if (text.trim() !== visible(value)) onChange(isSearch ? text.trim() : unspelled(text.trim()));
  }

  /** Applying moves controls and rows, so a click that took the focus must land first. A select keeps its mouseup. */
  function leave({ relatedTarget }: FocusEvent) {
    if (!isMouseDown || relatedTarget instanceof HTMLSelectElement) apply(draft);
    else addEventListener("mouseup", () => apply(draft), { once: true });
  }

  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        apply(draft);
      }}
    >
      <Autocomplete.Root
        mode="none"
        items={suggestions}
        value={draft}
        onValueChange={(text, { reason }) => {
          setDraft(text);
          if (reason === "item-press" || reason === "clear-press") apply(text);
        }}
        open={open && suggestions.some((suggestion) => suggestion !== draft)}
        onOpenChange={setOpen}
        openOnInputClick
      >
        <Autocomplete.InputGroup className="control field cursor-text" data-set={value ? "" : undefined}>
          {isSearch ? <Search className="text-muted" /> : <span className="text-muted">{spec.label}</span>}
          <Autocomplete.Input
            aria-label={spec.label}
            placeholder={isSearch ? spec.label : spec.example}
            spellCheck={false}
            onBlur={leave}
            className={clsx("h-full outline-none", isSearch ? "w-44" : "field-sizing-content max-w-48 min-w-8")}
          />
          {value && (
            <Autocomplete.Clear aria-label={`Clear ${spec.label.toLowerCase()}`} className="text-muted hover:text-ink">
              <X />
            </Autocomplete.Clear>
          )}
        </Autocomplete.InputGroup>
        <Autocomplete.Portal>
          <Autocomplete.Positioner sideOffset={4} align="start" className="z-20">
            <Autocomplete.Popup className="popup max-h-72 max-w-[min(24rem,var(--available-width))] min-w-44 overflow-y-auto">
              <Autocomplete.List aria-label="Suggestions">
                {(suggestion: string) => (
                  <Autocomplete.Item key={suggestion} value={suggestion} className="option block truncate">
                    {suggestion}
                  </Autocomplete.Item>
                )}
              </Autocomplete.List>
            </Autocomplete.Popup>
          </Autocomplete.Positioner>
        </Autocomplete.Portal>
      </Autocomplete.Root>
    </form>
  );
}
