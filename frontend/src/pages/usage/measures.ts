import type { Schema } from "@/api/graphql";
import type { Unit } from "@/charts/BarChart";
import { sum } from "@/charts/series";
import { formatCompact, formatCost } from "@/lib/format";
import { shortName } from "@/values/Project";
import { costOf, tokensOf } from "@/values/usage";
import type { Usage } from "./query";

const axisDollars = new Intl.NumberFormat("en", {
  style: "currency",
  currency: "USD",
  notation: "compact",
  maximumSignificantDigits: 3,
});

type Amounts = Pick<Usage, "tokens" | "costMicrodollars">;

/** What the page's charts are of. */
export const MEASURES = {
  cost: {
    label: "Cost",
    sort: "COST" as const,
    amountOf: (usage: Amounts) => usage.costMicrodollars ?? 0,
    totalOf: costOf,
    unit: { short: (value) => axisDollars.format(value / 1e6), full: (value) => formatCost(value / 1e6) } as Unit,
  },
  tokens: {
    label: "Tokens",
    sort: "TOKENS" as const,
    amountOf: (usage: Amounts) => usage.tokens,
    totalOf: tokensOf,
    unit: { short: formatCompact, full: formatCompact } as Unit,
  },
};

export type Measure = (typeof MEASURES)[keyof typeof MEASURES];

/** By the address parameter that narrows the page to one of them. */
export const DIMENSIONS = {
  project: { label: "Project", by: "PROJECT", unknown: "No project" },
  model: { label: "Model", by: "MODEL", unknown: "Unknown model" },
  user: { label: "User", by: "USER", unknown: "" },
  client: { label: "Client", by: "CLIENT", unknown: "Unknown client" },
} as const satisfies Record<string, { label: string; by: Schema<"UsageBy">; unknown: string }>;

export type Dimension = keyof typeof DIMENSIONS;

const SHORT_FORMS: Partial<Record<Dimension, ((key: string) => string)[]>> = {
  project: [shortName, (key) => key.split("/").slice(-2).join("/")],
  model: [(key) => key.replace(/-20\d\d-?\d\d-?\d\d$/, "")],
};

/** The shortest form in which no other of the rows reads the same: a project's last part, a model without its date. */
export function nameOf(dimension: Dimension, key: string | null, rows: Usage[]) {
  if (key === null) return DIMENSIONS[dimension].unknown;
  const others = rows.flatMap((row) => (row.key === null || row.key === key ? [] : [row.key]));
  return SHORT_FORMS[dimension]?.find((form) => others.every((other) => form(other) !== form(key)))?.(key) ?? key;
}

export function together(rows: Usage[]): Usage {
  const total = (name: Exclude<keyof Usage, "key">) => sum(rows.map((row) => row[name] ?? 0));
  return {
    key: null,
    requests: total("requests"),
    tokens: total("tokens"),
    inputTokens: total("inputTokens"),
    outputTokens: total("outputTokens"),
    cacheReadTokens: total("cacheReadTokens"),
    cacheWriteTokens: total("cacheWriteTokens"),
    costMicrodollars: rows.some((row) => row.costMicrodollars !== null) ? total("costMicrodollars") : null,
    unpricedRequests: total("unpricedRequests"),
    unmeteredRequests: total("unmeteredRequests"),
  };
}

/** A share that is not none or all never reads as one of them. */
export function formatShare(part: number, whole: number) {
  const percent = (100 * part) / whole;
  if (percent > 0 && percent < 0.1) return "<0.1%";
  return percent < 100 && percent > 99.9 ? ">99.9%" : `${Number(percent.toFixed(1))}%`;
}
