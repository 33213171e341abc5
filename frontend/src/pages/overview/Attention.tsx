import clsx from "clsx";
import {
  Ban,
  CircleSlash,
  CircleX,
  GitMerge,
  KeyRound,
  type LucideIcon,
  PackageOpen,
  Scale,
  ShieldOff,
} from "lucide-react";
import { Sparkline } from "@/charts/Sparkline";
import { formatCount } from "@/lib/format";
import type { TimeRange } from "@/lib/time";
import { TONES, type Tone } from "@/ui/Badge";
import { CARD } from "@/ui/Card";
import { COUNTED, type Counted, rowsBehind } from "@/values/counts";
import { Figure } from "./Figure";
import type { Overview, WatchedCount } from "./query";

const TILES: { count: WatchedCount; counted: Counted; meaning: string; icon: LucideIcon; tone: Tone }[] = [
  { count: "bypassed", counted: "BYPASSED", meaning: "Ran, and no model asked", icon: ShieldOff, tone: "bad" },
  { count: "withSecrets", counted: "WITH_SECRETS", meaning: "In the input or the result", icon: KeyRound, tone: "bad" },
  { count: "denied", counted: "DENIED", meaning: "Refused by a policy", icon: Ban, tone: "bad" },
  { count: "unjudged", counted: "UNJUDGED", meaning: "No policy was asked; imports aside", icon: Scale, tone: "warn" },
  { count: "failed", counted: "FAILED", meaning: "Reported as an error", icon: CircleX, tone: "warn" },
  { count: "notRun", counted: "NOT_RUN", meaning: "Denied, refused or cut off", icon: CircleSlash, tone: "warn" },
  { count: "inferred", counted: "INFERRED", meaning: "Paired without an id", icon: GitMerge, tone: "warn" },
  { count: "overflowed", counted: "OVERFLOWED", meaning: "The model got a pointer", icon: PackageOpen, tone: "accent" },
];

/** A 0 means something only where whatever would have found one was at work. */
function isMeasured(count: WatchedCount, { requests, judged }: Overview["counts"]) {
  if (count === "bypassed") return requests > 0;
  if (count === "denied" || count === "unjudged") return judged > 0;
  return count !== "inferred" && count !== "overflowed";
}

export function Attention({ overview: { counts, buckets }, range }: { overview: Overview; range: TimeRange }) {
  const tiles = TILES.filter(({ count }) => counts[count] > 0 || isMeasured(count, counts));
  return (
    <section
      aria-label="Needs a look"
      className={clsx(
        "grid grid-cols-2 gap-3",
        tiles.length > 6 ? "lg:grid-cols-4" : "lg:auto-cols-fr lg:grid-flow-col lg:grid-cols-none",
      )}
    >
      {tiles.map(({ count, counted, meaning, icon: Icon, tone }) => {
        const total = counts[count];
        return (
          <Figure
            key={count}
            to={total ? rowsBehind(counted, range) : null}
            className={`${CARD} flex flex-col p-3.5`}
            hover="hover:border-mark-accent"
          >
            <span className="font-medium">{COUNTED[counted]}</span>
            <span className="flex items-center justify-between">
              <data value={total} className="text-2xl leading-10 font-semibold tracking-tight">
                {formatCount(total)}
              </data>
              <span className={`rounded-md p-1.5 ${TONES[total ? tone : "neutral"]}`}>
                <Icon className="size-4" />
              </span>
            </span>
            <span className="mb-auto pb-2.5 text-xs text-muted">{meaning}</span>
            <Sparkline tone={tone} values={buckets.map((bucket) => bucket.counts[count])} />
          </Figure>
        );
      })}
    </section>
  );
}
