import { useEffect, useEffectEvent } from "react";
import { useNavigation } from "react-router";
import { useGraph } from "@/api/client";
import { graphql } from "@/api/graphql";

/**
 * A typed search may be a key, and addresses end up in histories, logs and chats. So the address first gets a stand-in
 * for the text, which only this tab's memory can read, and the text itself once it is known to be harmless.
 */
export const HELD = "heldSearch";

const held = new Map<string, string>();

/** The parameters for a search that was typed. */
export function holdSearch(text: string) {
  const standIn = Math.random().toString(36).slice(2, 10);
  held.set(standIn, text);
  return { search: null, [HELD]: text && standIn };
}

/** The parameters, with the search that a stand-in is for. */
export function withHeldSearch(params: URLSearchParams): URLSearchParams {
  const text = held.get(params.get(HELD) ?? "");
  if (!text) return params;
  return new URLSearchParams([...[...params].filter(([name]) => name !== HELD), ["search", text]]);
}

/** A long mix of letters and digits. The scanner knows most keys, but those that it missed are searched for most. */
const looksRandom = (text: string) =>
  (text.match(/[a-z\d]{12,}/gi) ?? []).some((word) => (word.match(/\D\d|[a-z][A-Z]{2}/g) ?? []).length > 1);

const CheckQuery = graphql(`
  query SearchCheck($text: String!) { holdsSecret(text: $text) lookUpSecret(value: $text) { fingerprint } }
`);

/** What is known of a search that stays out of the address. Any other is handed to `release`. */
export function useHeldSearch(params: URLSearchParams, release: (text: string) => void) {
  const text = held.get(params.get(HELD) ?? "") ?? "";
  const check = useGraph(CheckQuery, { text }, { enabled: Boolean(text), staleTime: Infinity }).data;
  const isHarmless = Boolean(text && check && !check.holdsSecret && !check.lookUpSecret && !looksRandom(text));
  // A change of address would cancel a click that is on its way to another page.
  const isIdle = useNavigation().state === "idle";
  const onHarmless = useEffectEvent(release);
  useEffect(() => {
    if (isHarmless && isIdle) onHarmless(text);
  }, [isHarmless, isIdle, text]);
  return text && check && !isHarmless ? { fingerprint: check.lookUpSecret?.fingerprint } : undefined;
}
