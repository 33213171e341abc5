import clsx from "clsx";
import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

export const TONES = {
  neutral: "bg-raised text-muted",
  accent: "bg-accent-soft text-accent",
  good: "bg-good-soft text-good",
  warn: "bg-warn-soft text-warn",
  bad: "bg-bad-soft text-bad",
};

export type Tone = keyof typeof TONES;

/** The tone as a fill, for bars and dots. */
export const MARKS = {
  neutral: "var(--color-mark-neutral)",
  accent: "var(--color-mark-accent)",
  good: "var(--color-mark-good)",
  warn: "var(--color-mark-warn)",
  bad: "var(--color-mark-bad)",
  // These tell series apart, and mean neither good nor bad.
  teal: "light-dark(#0d9488, #2dd4bf)",
  orange: "light-dark(#ea8a2f, #fdba74)",
  sky: "light-dark(#38bdf8, #0284c7)",
  pink: "light-dark(#db2777, #f472b6)",
  lime: "light-dark(#84cc16, #65a30d)",
  violet: "light-dark(#c4a1fb, #d8b4fe)",
  brown: "light-dark(#92400e, #b45309)",
};

export type Mark = keyof typeof MARKS;

type Props = { tone?: Tone; icon?: LucideIcon; hint?: string | null; children: ReactNode };

export function Badge({ tone = "neutral", icon: Icon, hint, children }: Props) {
  return (
    <span
      title={hint ?? undefined}
      className={clsx(
        "inline-flex h-5 shrink-0 items-center gap-1 rounded px-1.5 align-middle font-sans text-xs font-medium whitespace-nowrap",
        TONES[tone],
      )}
    >
      {Icon && <Icon className="size-3" />}
      {children}
    </span>
  );
}

export function Dot({ tone }: { tone: Mark }) {
  return <span className="inline-block size-2 shrink-0 rounded-full" style={{ background: MARKS[tone] }} />;
}
