import { ChevronDown, ListFilter, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useDraft } from "@/lib/draft";
import type { Params } from "@/lib/url";
import { Button } from "@/ui/Button";
import type { FilterSpec, FilterValue, FilterValues } from "./filters";
import { TextFilter } from "./TextFilter";

type Props = { specs: FilterSpec[]; values: FilterValues; onChange: (changes: Params) => void; children?: ReactNode };

export function FilterBar({ specs, values, onChange, children }: Props) {
  const [expanded, setExpanded] = useState(false);
  const shown = specs.filter(
    (spec) => spec.name in values || (spec.kind !== "linked" && (expanded || !spec.secondary)),
  );
  const set = Object.keys(values);
  return (
    <search aria-label="Filters" className="flex flex-wrap items-center gap-2">
      {children}
      {shown.map((spec) => (
        <Filter
          key={spec.name}
          spec={spec}
          value={values[spec.name]}
          onChange={(value) => onChange({ [spec.name]: value })}
        />
      ))}
      {specs.some((spec) => spec.secondary) && (
        <Button variant="quiet" aria-expanded={expanded} onClick={() => setExpanded(!expanded)}>
          <ListFilter />
          {expanded ? "Fewer filters" : "More filters"}
        </Button>
      )}
      {set.length > 0 && (
        <Button
          variant="quiet"
          aria-label="Clear filters"
          onClick={() => onChange(Object.fromEntries(set.map((name) => [name, null])))}
        >
          <X />
          Clear
        </Button>
      )}
    </search>
  );
}

type FilterProps = { spec: FilterSpec; value?: FilterValue; onChange: (value: string | boolean) => void };

function Filter({ spec, value: applied, onChange: apply }: FilterProps) {
  const [value, setValue] = useDraft(applied);
  const onChange = (edit: string | boolean) => {
    setValue(edit);
    apply(edit);
  };
  const text = String(value ?? "");
  const isSet = value ? "" : undefined;
  switch (spec.kind) {
    case "search":
    case "text":
      return <TextFilter spec={spec} value={text} onChange={onChange} />;
    case "choice": {
      // An address may hold a value that the API takes and the list of choices lacks.
      const options = text && !Object.hasOwn(spec.options, text) ? { ...spec.options, [text]: text } : spec.options;
      return (
        <div className="control field relative" data-set={isSet}>
          <span className="text-muted">{spec.label}</span>
          <span aria-hidden className="empty:hidden">
            {options[text]}
          </span>
          <ChevronDown className="-mr-1 text-muted" />
          <select
            aria-label={spec.label}
            value={text}
            onChange={(event) => onChange(event.target.value)}
            className="absolute inset-0 cursor-pointer bg-surface opacity-0"
          >
            <option value="">Any</option>
            {Object.entries(options).map(([option, label]) => (
              <option key={option} value={option}>
                {label}
              </option>
            ))}
          </select>
        </div>
      );
    }
    case "flag":
      return (
        <label className="control field cursor-pointer" data-set={isSet}>
          <input
            type="checkbox"
            checked={Boolean(value)}
            onChange={(event) => onChange(event.target.checked)}
            className="outline-none"
          />
          {spec.label}
        </label>
      );
    case "linked":
      return (
        <button
          type="button"
          className="control field max-w-full"
          data-set
          title="Remove this filter"
          onClick={() => onChange("")}
        >
          <span className="text-muted">{spec.label}</span>
          <span className="code max-w-32 truncate">{text}</span>
          <X />
        </button>
      );
  }
}
