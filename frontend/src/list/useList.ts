import { print } from "@0no-co/graphql.web";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { TadaDocumentNode } from "gql.tada";
import { useLocation, useMatches, useSearchParams } from "react-router";
import { request } from "@/api/client";
import { boundsOf, type Preset, type TimeRange } from "@/lib/time";
import { type Params, withParams } from "@/lib/url";
import { type ListAddress, readAddress } from "./address";
import { conditionsOf, controlsFor, type FilterSpec } from "./filters";
import { HELD, holdSearch, useHeldSearch, withHeldSearch } from "./held";

/** A list's filters, time range and cursor, all read from the URL. The route's `handle` says what that may hold. */
export function useList<Filter>(specs: FilterSpec<keyof Filter & string>[], defaultRange: Preset = "all") {
  const [params, setParams] = useSearchParams();
  const address = useMatches().at(-1)?.handle as ListAddress;
  const { values, own, range, project, unapplied } = readAddress(withHeldSearch(params), address, specs, defaultRange);
  /** It reads the address, as one change may follow another before a render. */
  const go = (changes: Params, replace = false) =>
    setParams(withParams(changes, new URLSearchParams(location.search)), { preventScrollReset: true, replace });
  /** Any change starts again from the first page. */
  const change = (changes: Params) =>
    go({ after: null, ...changes, ...("search" in changes && holdSearch(String(changes.search ?? ""))) });
  return {
    specs: controlsFor(specs, values),
    params,
    values,
    own,
    range,
    project,
    unapplied,
    heldSearch: useHeldSearch(params, (search) => go({ search, [HELD]: null }, true)),
    after: params.get("after"),
    change,
    setRange: (next: TimeRange) => change({ range: null, since: null, until: null, ...next }),
    /** For the API. A preset is resolved at each call, so that it moves with the clock. */
    filter: () => ({ ...conditionsOf(specs, values), ...boundsOf(range), ...(project && { project }) }) as Filter,
  };
}

export type List<Filter = unknown> = ReturnType<typeof useList<Filter>>;

type ListVariables<Filter> = { filter?: Filter | null; after?: string | null };

/** The page that the URL names. While another one loads, the old rows stay in view. */
export function usePageQuery<Data, Variables, Page>(
  list: List,
  document: TadaDocumentNode<Data, Variables>,
  variables: () => NoInfer<Variables>,
  pick: (data: Data) => Page,
  more: object = {},
  refetchInterval?: number,
) {
  const { live: _, ...own } = list.own;
  return useQuery({
    queryKey: [print(document), useLocation().pathname, list.values, own, list.range, list.project, list.after, more],
    queryFn: ({ signal }) => request(document, variables(), signal),
    select: pick,
    refetchInterval,
    placeholderData: keepPreviousData,
  });
}

/** `usePageQuery` for a list that takes a `filter`. */
export const useListQuery = <Filter, Data, Page>(
  list: List<Filter>,
  document: TadaDocumentNode<Data, ListVariables<Filter>>,
  pick: (data: Data) => Page,
  more: object = {},
  refetchInterval?: number,
) =>
  usePageQuery(
    list,
    document,
    () => ({ filter: list.filter(), after: list.after, ...more }),
    pick,
    more,
    refetchInterval,
  );

/** Anything else that follows a list's filters and time range, such as a chart. */
export function useViewQuery<Data, Variables>(
  list: List,
  document: TadaDocumentNode<Data, Variables>,
  variables: () => NoInfer<Variables>,
  refetchInterval?: number,
) {
  return useQuery({
    queryKey: [print(document), list.values, list.range, list.project],
    queryFn: ({ signal }) => request(document, variables(), signal),
    placeholderData: keepPreviousData,
    refetchInterval,
  });
}
