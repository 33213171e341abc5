import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { CARD } from "@/ui/Card";
import { type Column, DataTable, type Sorting } from "@/ui/DataTable";
import { Loaded } from "@/ui/states";
import { type PageInfo, Pager } from "./Pager";

type Props<Row> = {
  label: string;
  query: UseQueryResult<{ nodes: Row[]; pageInfo?: PageInfo }>;
  columns: Column<Row>[];
  sorting?: Sorting;
  empty: ReactNode;
};

/** One page of a list, with its loading, empty and error states. */
export function ListCard<Row extends object>({ label, query, columns, sorting, empty }: Props<Row>) {
  return (
    <div aria-busy={query.isPlaceholderData} className={`${CARD} transition-opacity delay-150 aria-busy:opacity-50`}>
      <Loaded query={query}>
        {({ nodes, pageInfo }) => (
          <>
            {nodes.length ? <DataTable label={label} columns={columns} rows={nodes} sorting={sorting} /> : empty}
            {pageInfo && <Pager rows={nodes.length} pageInfo={pageInfo} isStale={query.isPlaceholderData} />}
          </>
        )}
      </Loaded>
    </div>
  );
}
