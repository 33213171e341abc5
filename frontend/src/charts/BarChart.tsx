import { AxisBottom, AxisLeft } from "@visx/axis";
import { useParentSize } from "@visx/responsive";
import { scaleBand, scaleLinear } from "@visx/scale";
import { useState } from "react";
import { formatCompact, formatCount } from "@/lib/format";
import { Dot, MARKS } from "@/ui/Badge";
import { Link } from "@/ui/Link";

import { type Series, sum } from "./series";

export type Bar = {
  tick: string;
  title: string;
  /** One for each series, with the address of the rows behind it. */
  parts: { value: number; to: string }[];
};

/** How values are written: on the axis, and in full. */
export type Unit = { short: (value: number) => string; full: (value: number) => string };

const COUNTS: Unit = { short: formatCompact, full: formatCount };
const HEIGHT = 190;
const MARGIN = { top: 8, right: 8, bottom: 22, left: 44 };
const ROOM_FOR_A_TICK = 56;
const TICK_TEXT = { fill: "var(--color-muted)", fontSize: 11, fontFamily: "inherit" };

const heightOf = (bar: Bar, parts?: number) => sum(bar.parts.slice(0, parts).map((part) => part.value));

/** Stacked bars. They are a shortcut for a pointer: the same rows are a filter away for a keyboard. */
export function BarChart({ series, bars, unit = COUNTS }: { series: readonly Series[]; bars: Bar[]; unit?: Unit }) {
  const { parentRef, width } = useParentSize({ debounceTime: 50 });
  const [hovered, setHovered] = useState<number>();
  const places = bars.map((_, index) => index);
  const x = scaleBand({
    domain: places,
    range: [MARGIN.left, Math.max(MARGIN.left, width - MARGIN.right)],
    padding: 0.28,
  });
  const tallest = Math.max(1, ...bars.map((bar) => heightOf(bar)));
  const y = scaleLinear({ domain: [0, tallest], range: [HEIGHT - MARGIN.bottom, MARGIN.top] }).nice(4);
  const levels = y.ticks(4).filter(Number.isInteger);
  const ticks: number[] = [];
  for (const place of places) {
    const hasRoom = (place - (ticks.at(-1) ?? -Infinity)) * x.step() >= ROOM_FOR_A_TICK;
    if (hasRoom && bars[place]?.tick !== bars[place - 1]?.tick) ticks.push(place);
  }
  const detail = hovered === undefined ? undefined : bars[hovered];

  return (
    <div ref={parentRef} className="relative m-3" style={{ height: HEIGHT }}>
      <svg
        aria-hidden="true"
        width={width}
        height={HEIGHT}
        className="absolute"
        onPointerLeave={() => setHovered(undefined)}
      >
        {levels.map((level) => (
          <line key={level} x1={MARGIN.left} x2={width} y1={y(level)} y2={y(level)} className="stroke-line" />
        ))}
        <AxisLeft
          scale={y}
          left={MARGIN.left}
          tickValues={levels}
          tickFormat={(level) => unit.short(Number(level))}
          tickLabelProps={TICK_TEXT}
          tickLength={4}
          hideAxisLine
          hideTicks
        />
        <AxisBottom
          scale={x}
          top={y(0)}
          tickValues={ticks}
          tickFormat={(place) => bars[place]?.tick}
          tickLabelProps={TICK_TEXT}
          tickLength={4}
          hideAxisLine
          hideTicks
        />
        {bars.map((bar, place) => (
          <g key={place} transform={`translate(${x(place)})`} onPointerEnter={() => setHovered(place)}>
            <rect
              x={(x.bandwidth() - x.step()) / 2}
              width={x.step()}
              height={y(0)}
              className="fill-ink"
              opacity={place === hovered ? 0.05 : 0}
            />
            {series.map(({ tone }, part) => {
              const [bottom, top] = [y(heightOf(bar, part)), y(heightOf(bar, part + 1))];
              return (
                top < bottom && (
                  <Link key={part} to={bar.parts[part]?.to ?? ""} tabIndex={-1}>
                    <rect
                      y={top}
                      width={x.bandwidth()}
                      height={Math.max(1, bottom - top - 1)}
                      rx={1.5}
                      fill={MARKS[tone]}
                    />
                  </Link>
                )
              );
            })}
          </g>
        ))}
      </svg>
      {detail && hovered !== undefined && (
        <Tooltip bar={detail} series={series} unit={unit} left={x(hovered) ?? 0} step={x.step()} width={width} />
      )}
    </div>
  );
}

function Tooltip({
  bar,
  series,
  unit,
  left,
  step,
  width,
}: {
  bar: Bar;
  series: readonly Series[];
  unit: Unit;
  left: number;
  step: number;
  width: number;
}) {
  const isCrowded = series.length > 3;
  const side = left > width / 2 ? { right: width - left + 8 } : { left: left + step };
  return (
    <div className="popup pointer-events-none absolute top-0 z-10 min-w-40 px-3 py-2 text-xs leading-5" style={side}>
      <p className="flex justify-between gap-3 font-medium whitespace-nowrap">
        <span>{bar.title}</span>
        {isCrowded && unit.full(heightOf(bar))}
      </p>
      {series.map(({ label, tone }, part) => (
        <p key={part} hidden={isCrowded && !bar.parts[part]?.value} className="flex items-center gap-1.5">
          <Dot tone={tone} />
          <span className="mr-auto pr-3 text-muted">{label}</span>
          {unit.full(bar.parts[part]?.value ?? 0)}
        </p>
      ))}
    </div>
  );
}
