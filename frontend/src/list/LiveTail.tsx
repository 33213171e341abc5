import { print } from "@0no-co/graphql.web";
import type { TadaDocumentNode } from "gql.tada";
import { useEffect, useEffectEvent, useState } from "react";
import { Dot } from "@/ui/Badge";
import { Button } from "@/ui/Button";
import type { List } from "./useList";

const REFRESH_MS = 500;
const QUIET_REFRESH_MS = 3000;
const LOOKS = {
  connecting: ["warn", "connecting"],
  connected: ["good", "connected"],
  failed: ["bad", "stopped"],
} as const;

type Props<Filter> = {
  list: List<Filter>;
  changes: TadaDocumentNode<unknown, { filter?: Filter | null }>;
  refresh: () => Promise<unknown>;
};

/**
 * The subscription only says when to load the page again. It tells of no row that has ceased to match, was erased or
 * aged out of the range, so the page is also loaded after a quiet while. That notices an ended sign-in too.
 */
export function LiveTail<Filter>({ list, changes, refresh }: Props<Filter>) {
  const live = list.own.live === "true";
  const [status, setStatus] = useState<keyof typeof LOOKS>("connecting");
  const currentFilter = useEffectEvent(list.filter);
  const reload = useEffectEvent(refresh);
  const view = list.params.toString();

  // biome-ignore lint/correctness/useExhaustiveDependencies: a new view is a new filter
  useEffect(() => {
    if (!live) return;
    const stopping = new AbortController();
    let [stale, loading] = [false, false];
    let loadedAt = Date.now();
    const timer = setInterval(async () => {
      if (loading || !(stale || (Date.now() - loadedAt > QUIET_REFRESH_MS && !document.hidden))) return;
      [stale, loading] = [false, true];
      await reload();
      [loading, loadedAt] = [false, Date.now()];
    }, REFRESH_MS);
    const listener = {
      connected(isConnected: boolean) {
        stale ||= isConnected;
        setStatus(isConnected ? "connected" : "connecting");
      },
      changed() {
        stale = true;
      },
      failed() {
        stale = true;
        setStatus("failed");
      },
    };
    const variables = { filter: currentFilter() };
    import("@/api/subscribe").then(
      ({ subscribe }) => subscribe(print(changes), variables, listener, stopping.signal),
      listener.failed,
    );
    return () => {
      clearInterval(timer);
      stopping.abort();
      setStatus("connecting");
    };
  }, [live, view, changes]);

  const [tone, word] = LOOKS[status];
  return (
    <Button aria-pressed={live} title="Show new rows as they arrive" onClick={() => list.change({ live: !live })}>
      <Dot tone={live ? tone : "neutral"} />
      Live
      {live && <span className={status === "connected" ? "sr-only" : "font-normal"}> {word}</span>}
    </Button>
  );
}
