import { useEffect, useRef } from "react";
import { head } from "@/lib/format";
import { dayMinuteStyle } from "@/lib/time";
import { ToolName } from "@/values/call";
import { shortName } from "@/values/Project";
import { Time } from "@/values/Time";
import { HarmBadge, type Item, StatusBadge, timesSeen } from "./item";

const SUMMARY_LENGTH = 200;

type Props = {
  items: Item[];
  selected: string | null;
  ticked: string[];
  onSelect: (id: string) => void;
  onTick: (id: string) => void;
  onTickAll: (ids: string[]) => void;
};

export function ItemList({ items, selected, ticked, onSelect, onTick, onTickAll }: Props) {
  const list = useRef<HTMLUListElement>(null);
  useEffect(() => {
    if (selected) list.current?.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  }, [selected]);

  const hasAll = ticked.length === items.length;
  return (
    <>
      <div className="flex h-9 items-center gap-3 border-b px-4 text-xs text-muted">
        <label className="flex items-center gap-3">
          <input type="checkbox" checked={hasAll} onChange={() => onTickAll(hasAll ? [] : items.map(({ id }) => id))} />
          Tick all
        </label>
        <p className="ml-auto max-sm:hidden">
          <kbd>j</kbd> <kbd>k</kbd> move · <kbd>x</kbd> ticks · <kbd>n</kbd> note
        </p>
      </div>
      <ul ref={list} aria-label="Items" className="max-h-80 divide-y overflow-y-auto lg:max-h-[calc(100dvh-14.5rem)]">
        {items.map((item) => (
          <li
            key={item.id}
            className="flex items-start gap-3 pl-4 hover:bg-canvas has-aria-[current=true]:bg-accent-soft"
          >
            <input
              type="checkbox"
              aria-label={`Tick: ${item.title}`}
              className="mt-3.5"
              checked={ticked.includes(item.id)}
              onChange={() => onTick(item.id)}
            />
            <button
              type="button"
              aria-current={item.id === selected}
              className="min-w-0 flex-1 py-2.5 pr-4 text-left -outline-offset-2"
              onClick={() => onSelect(item.id)}
            >
              <Line item={item} />
            </button>
          </li>
        ))}
      </ul>
    </>
  );
}

function Line({ item }: { item: Item }) {
  const { latest } = item;
  const facts = [latest?.user, latest?.project && shortName(latest.project), timesSeen(item)];
  return (
    <>
      <span className="flex items-center gap-2">
        <span className="mr-auto truncate font-medium">{item.title}</span>
        {(item.reopened || item.status !== "OPEN") && <StatusBadge {...item} />}
        <HarmBadge {...item} />
      </span>
      <span className="code block truncate">
        {latest?.summary
          ? head(latest.summary, SUMMARY_LENGTH)
          : latest?.tool && <ToolName {...latest} tool={latest.tool} />}
      </span>
      <span className="flex justify-between gap-2 text-xs text-muted">
        <span className="truncate">{facts.filter(Boolean).join(" · ")}</span>
        <Time at={item.lastSeenAt} style={dayMinuteStyle} />
      </span>
    </>
  );
}
