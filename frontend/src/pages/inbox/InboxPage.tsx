import { useEffect, useState } from "react";
import { graphql, type Schema } from "@/api/graphql";
import { ZONE } from "@/lib/time";
import { useSelection } from "@/lib/url";
import { AddressNotices } from "@/list/AddressNotices";
import { FilterBar } from "@/list/FilterBar";
import type { FilterSpec } from "@/list/filters";
import { Pager } from "@/list/Pager";
import { useList, useListQuery } from "@/list/useList";
import { CARD } from "@/ui/Card";
import { Page } from "@/ui/Page";
import { Segments } from "@/ui/Segments";
import { Empty, Loaded } from "@/ui/states";
import { DecisionBar } from "./DecisionBar";
import { ItemDetail, useItem } from "./ItemDetail";
import { ItemList } from "./ItemList";
import { ItemFields, KINDS, STATUSES } from "./item";
import { useKeys } from "./keys";

const InboxQuery = graphql(
  `query Inbox($status: ReviewStatus, $filter: ReviewItemFilter, $after: String) {
    reviewItems(status: $status, filter: $filter, after: $after) {
      nodes { ...ItemFields }
      pageInfo { hasNextPage endCursor }
    }
  }`,
  [ItemFields],
);

const REFRESH_MS = 10_000;
const kinds = Object.fromEntries(Object.entries(KINDS).map(([kind, { label }]) => [kind, label]));
const FILTERS: FilterSpec<"kind">[] = [{ name: "kind", label: "Kind", kind: "choice", options: kinds }];
const VIEWS = {
  ...Object.fromEntries(Object.entries(STATUSES).map(([status, { label }]) => [status.toLowerCase(), label])),
  all: "All",
};

export function Component() {
  const list = useList<Schema<"ReviewItemFilter">>(FILTERS);
  const view = list.own.status ?? "open";
  const status = view === "all" ? null : view.toUpperCase();
  const query = useListQuery(list, InboxQuery, (data) => data.reviewItems, { status }, REFRESH_MS);
  const items = query.data?.nodes ?? [];
  const [selected, select] = useSelection("item");
  const [marks, setMarks] = useState<string[]>([]);
  const ticked = marks.filter((id) => items.some((item) => item.id === id));
  const place = items.findIndex((item) => item.id === selected);
  const linked = useItem(selected).data?.reviewItem;
  const shown = items[place] ?? linked;
  const targets = ticked.length ? items.filter(({ id }) => ticked.includes(id)) : shown ? [shown] : [];
  const change: typeof list.change = (changes) => list.change({ ...changes, item: null });

  // The choice is kept in the address, so that an item which arrives meanwhile never takes a decision meant for another.
  const first = query.isPlaceholderData || query.isFetching ? undefined : items[0]?.id;
  useEffect(() => {
    if (!selected && first) select(first);
  });

  const tick = (id: string) => setMarks(ticked.includes(id) ? ticked.filter((other) => other !== id) : [...ticked, id]);
  const move = (step: number) => select(items[Math.max(place + step, 0)]?.id ?? selected);
  useKeys({ j: () => move(1), k: () => move(-1), x: () => selected && tick(selected) });

  function goOnAfter(decided: string[]) {
    const rest = [...items.slice(place + 1), ...items.slice(0, Math.max(place, 0)).reverse()];
    if (selected && decided.includes(selected)) select(rest.find(({ id }) => !decided.includes(id))?.id ?? selected);
    setMarks([]);
  }

  return (
    <Page title="Inbox" summary={`What needs a person, the most harmful first. Times are in ${ZONE}.`}>
      <FilterBar specs={list.specs} values={list.values} onChange={change}>
        <Segments label="Status" options={VIEWS} value={view} onChange={(next) => change({ status: next })} />
      </FilterBar>
      <AddressNotices list={{ ...list, unapplied: list.unapplied.filter(([name]) => name !== "item") }} />
      <div
        className={`grid grid-cols-1 items-start gap-4 ${selected ? "lg:grid-cols-[minmax(0,2fr)_minmax(0,3fr)]" : ""}`}
      >
        <div aria-busy={query.isPlaceholderData} className={CARD}>
          <Loaded query={query}>
            {({ nodes, pageInfo }) => (
              <>
                {nodes.length ? (
                  <ItemList {...{ items, selected, ticked }} onSelect={select} onTick={tick} onTickAll={setMarks} />
                ) : (
                  <Empty title={view === "open" && !list.values.kind ? "Nothing needs you" : "No such items"}>
                    Secrets, risky actions, changed tools, bypasses and unjudged calls appear here within seconds.
                  </Empty>
                )}
                <Pager rows={nodes.length} noun="item" pageInfo={pageInfo} isStale={query.isPlaceholderData} />
              </>
            )}
          </Loaded>
        </div>
        {selected && (
          <div className="stack">
            <DecisionBar items={targets} isBulk={ticked.length > 0} onDecided={goOnAfter} onUndone={select} />
            {/* It is read again when the list shows that it has recurred. */}
            <ItemDetail key={`${selected} ${items[place]?.revision}`} id={selected} />
          </div>
        )}
      </div>
    </Page>
  );
}
