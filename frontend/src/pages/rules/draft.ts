import type { Schema } from "@/api/graphql";

export const CONDITIONS = ["risk", "effect", "target", "tool", "project", "user"] as const;

export const MODES: Record<Schema<"RuleMode">, { label: string; wouldHave: string }> = {
  DENY: { label: "Deny", wouldHave: "stopped" },
  ASK: { label: "Ask", wouldHave: "asked about" },
  WARN: { label: "Warn", wouldHave: "warned of" },
  ALLOW: { label: "Allow", wouldHave: "allowed" },
};

export type Draft = { name: string; mode: Schema<"RuleMode"> } & Partial<Record<(typeof CONDITIONS)[number], string[]>>;

/** A draft lives in the address, so that it can be linked to. Commas part a condition's values. */
export function draftIn(params: URLSearchParams): Draft {
  const mode = params.get("mode")?.toUpperCase() ?? "";
  const draft: Draft = { name: "", mode: Object.hasOwn(MODES, mode) ? (mode as Draft["mode"]) : "DENY" };
  for (const name of CONDITIONS) {
    const values = (params.get(name) ?? "").split(",").map((value) => value.trim());
    if (values.some(Boolean)) draft[name] = values.filter(Boolean);
  }
  const about = draft.risk?.[0] ?? draft.effect?.[0] ?? "calls";
  return { ...draft, name: params.get("name") || `${draft.mode.toLowerCase()}-${about}` };
}

/** The project alone is only the one that the console carries from page to page, unless a mode comes with it. */
export const isDrafted = (params: URLSearchParams) =>
  ["mode", ...CONDITIONS].some((name) => name !== "project" && params.get(name));

type Listed = { name: string; mode: string; conditions: { name: string; values: string[] }[] };

/** It names a project even where the rule has none, or the link would carry the chosen one into the draft. */
export function trialOf({ name, mode, conditions }: Listed) {
  const given = Object.fromEntries(conditions.map(({ name, values }) => [name, values.join(", ")]));
  return `/rules?${new URLSearchParams({ name, mode: mode.toLowerCase(), project: "", ...given })}`;
}
