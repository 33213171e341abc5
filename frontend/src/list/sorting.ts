import type { Sorting } from "@/ui/DataTable";
import type { List } from "./useList";

/** The order that the URL names. A new column starts with the highest first. */
export function sortingOf(list: List, fallback: string): Sorting {
  const key = list.own.sort ?? fallback;
  const ascending = list.own.ascending === "true";
  return { key, ascending, toggle: (sort) => list.change({ sort, ascending: sort === key && !ascending }) };
}
