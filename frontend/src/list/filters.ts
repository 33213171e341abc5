import type { Schema } from "@/api/graphql";
import { humanise } from "@/lib/format";
import { ENUMS } from "../../../schema.graphql";

/** A control of a list. `name` is both its URL parameter and its field in the API's filter. */
export type FilterSpec<Name extends string = string> = {
  name: Name;
  label: string;
  /** Kept behind "More filters" until it is set. */
  secondary?: boolean;
  /** The API's conditions for a value, where a column shows more than the one field. */
  conditions?: (value: string) => FilterValues | undefined;
} & (
  | { kind: "search" }
  | { kind: "text"; suggest?: Schema<"SuggestedField">; example?: string }
  | { kind: "choice"; options: Record<string, string> }
  | { kind: "flag" }
  /** Only a link sets it, so it shows only while it is set. */
  | { kind: "linked" }
);

export type FilterValue = string | number | boolean;
export type FilterValues = Record<string, FilterValue>;

/** A parameter's text as a value of a type of the schema; undefined where it is none. */
export function parseValue(type: string, text: string): FilterValue | undefined {
  const name = type.replace("!", "");
  if (name === "String" || name === "ID" || name === "EffectFilter") return text;
  if (name === "Boolean") return text === "true" || (text === "false" ? false : undefined);
  if (name === "Int") return /^-?\d{1,9}$/.test(text) ? Number(text) : undefined;
  return ENUMS[name]?.find((value) => value === text.toUpperCase());
}

/** The controls, with a plain one for each value that none of them could show. */
export function controlsFor(specs: FilterSpec[], values: FilterValues): FilterSpec[] {
  const plain = (name: string, label: string): FilterSpec => ({ name, label, kind: "linked" });
  const others = Object.keys(values).filter((name) => !specs.some((spec) => spec.name === name));
  return [
    ...specs.map((spec) => (spec.kind === "flag" && values[spec.name] === false ? plain(spec.name, spec.label) : spec)),
    ...others.map((name) => plain(name, humanise(name.replace(/[A-Z]/g, "_$&")))),
  ];
}

/** The filter for the API. A value stays as it is where its conditions would contradict another value. */
export function conditionsOf(specs: FilterSpec[], values: FilterValues): object {
  const filter = { ...values };
  for (const { name, conditions } of specs) {
    const meant = name in values && conditions?.(String(values[name]));
    if (!meant || Object.keys(meant).some((key) => key !== name && key in values && values[key] !== meant[key]))
      continue;
    delete filter[name];
    Object.assign(filter, meant);
  }
  return "effect" in filter ? { ...filter, effect: effectOf(String(filter.effect)) } : filter;
}

/** `host:*.example.com`, a kind alone as `delete:`, or a target alone. */
function effectOf(text: string) {
  const [prefix = "", ...rest] = text.split(":");
  const kind = rest.length ? parseValue("EffectKind", prefix) : undefined;
  return kind ? { kind, target: rest.join(":") || undefined } : { target: text };
}
