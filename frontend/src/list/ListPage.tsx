import type { ReactNode } from "react";
import { Page } from "@/ui/Page";
import { AddressNotices } from "./AddressNotices";
import { ExportMenu } from "./ExportMenu";
import { FilterBar } from "./FilterBar";
import { TimeRangePicker } from "./TimeRangePicker";
import type { List } from "./useList";

type Props = {
  title: string;
  summary: string;
  list: List;
  /** The list's name in the export route. */
  exportAs: string;
  actions?: ReactNode;
  /** A switch between views of the list, shown before its filters. */
  view?: ReactNode;
  children: ReactNode;
};

export function ListPage({ title, summary, list, exportAs, actions, view, children }: Props) {
  return (
    <Page
      title={title}
      summary={summary}
      actions={
        <>
          {actions}
          <TimeRangePicker range={list.range} onChange={list.setRange} />
          <ExportMenu name={exportAs} filter={list.filter} />
        </>
      }
    >
      <FilterBar specs={list.specs} values={list.values} onChange={list.change}>
        {view}
      </FilterBar>
      <AddressNotices list={list} />
      {children}
    </Page>
  );
}
