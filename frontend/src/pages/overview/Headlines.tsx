import { CircleDollarSign, FileDiff, Globe, KeyRound, type LucideIcon, TriangleAlert } from "lucide-react";
import { Sparkline } from "@/charts/Sparkline";
import { formatCount, plural } from "@/lib/format";
import type { TimeRange } from "@/lib/time";
import { href } from "@/lib/url";
import { TONES, type Tone } from "@/ui/Badge";
import { CARD } from "@/ui/Card";
import { rowsBehind } from "@/values/counts";
import { costOf } from "@/values/usage";
import { Figure } from "./Figure";
import type { Overview, WatchedCount } from "./query";

type Tile = {
  label: string;
  /** Null where it is not known. */
  figure: string | null;
  note: string;
  to: string;
  series: WatchedCount;
  icon: LucideIcon;
  tone: Tone;
};

const tally = ({ count, isCapped }: NonNullable<Overview["hosts"]>) => formatCount(count) + (isCapped ? "+" : "");

/** Distinct files and hosts are known only for a range that reaches the present. For others, calls are counted. */
function tilesOf({ counts, filesChanged, hosts, newHosts }: Overview, range: TimeRange): Tile[] {
  const cost = costOf(counts);
  return [
    {
      label: "Risky calls",
      figure: formatCount(counts.risky),
      note: "Attempts included",
      to: rowsBehind("RISKY", range),
      ...{ series: "risky", icon: TriangleAlert, tone: "bad" },
    },
    {
      label: "With secrets",
      figure: formatCount(counts.withSecrets),
      note: "Calls, in input or result",
      to: rowsBehind("WITH_SECRETS", range),
      ...{ series: "withSecrets", icon: KeyRound, tone: "bad" },
    },
    {
      label: filesChanged ? "Files changed" : "File changes",
      figure: filesChanged ? tally(filesChanged) : formatCount(counts.fileChanges),
      note: filesChanged ? `By ${plural(counts.fileChanges, "call")}` : "Calls that changed a file",
      to: href("/files", { ...range, view: "latest" }),
      ...{ series: "fileChanges", icon: FileDiff, tone: "accent" },
    },
    {
      label: hosts ? "Hosts" : "Calls to hosts",
      figure: hosts ? tally(hosts) : formatCount(counts.hostCalls),
      note: newHosts?.count ? `${tally(newHosts)} seen for the first time` : "Named in calls' inputs",
      to: hosts ? href("/hosts", range) : rowsBehind("HOST_CALLS", range),
      ...{ series: "hostCalls", icon: Globe, tone: "accent" },
    },
    {
      label: "Cost",
      figure: cost.figure,
      note: cost.figure ? ["At list prices", cost.note].filter(Boolean).join(". ") : (cost.note ?? ""),
      to: href("/usage", range),
      ...{ series: "costMicrodollars", icon: CircleDollarSign, tone: "accent" },
    },
  ];
}

export function Headlines({ overview, range }: { overview: Overview; range: TimeRange }) {
  return (
    <section aria-label="Headlines" className="grid grid-cols-2 gap-3 max-lg:*:last:col-span-2 lg:grid-cols-5">
      {tilesOf(overview, range).map(({ label, figure, note, to, series, icon: Icon, tone }) => {
        const hasRows = figure !== null && figure !== "0";
        return (
          <Figure
            key={label}
            to={hasRows ? to : null}
            className={`${CARD} flex flex-col p-3.5`}
            hover="hover:border-mark-accent"
          >
            <span className="flex items-center justify-between font-medium">
              {label}
              <span className={`-my-1 rounded-md p-1.5 ${TONES[hasRows ? tone : "neutral"]}`}>
                <Icon />
              </span>
            </span>
            <data
              value={figure ?? ""}
              className={`text-2xl leading-9 tracking-tight ${figure ? "font-semibold" : "text-muted"}`}
            >
              {figure ?? "Unknown"}
            </data>
            <span className="mb-auto pb-2 text-xs text-muted">{note}</span>
            <Sparkline tone={tone} values={overview.buckets.map((bucket) => bucket.counts[series] ?? 0)} />
          </Figure>
        );
      })}
    </section>
  );
}
