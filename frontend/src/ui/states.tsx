import type { UseQueryResult } from "@tanstack/react-query";
import clsx from "clsx";
import { CircleAlert, Inbox, Info, type LucideIcon, SearchX, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { TONES, type Tone } from "./Badge";
import { Button } from "./Button";
import { CARD } from "./Card";
import { Page } from "./Page";

export function Loading({ rows = 6 }: { rows?: number }) {
  return (
    <div role="status" aria-label="Loading" className="grid gap-4 p-4 motion-safe:animate-pulse">
      {Array.from({ length: rows }, (_, row) => (
        <div key={row} className="h-5 rounded bg-raised" style={{ width: `${95 - ((row * 17) % 35)}%` }} />
      ))}
    </div>
  );
}

export function Empty({
  icon: Icon = Inbox,
  title,
  children,
}: {
  icon?: LucideIcon;
  title: string;
  children?: ReactNode;
}) {
  return (
    <div className="mx-auto flex max-w-lg flex-col items-center gap-2 px-4 py-12 text-center">
      <span className="mb-1 rounded-full bg-raised p-3 text-muted">
        <Icon className="size-5" />
      </span>
      <p className="text-base font-semibold">{title}</p>
      <div className="flex flex-col items-center gap-3 text-muted wrap-anywhere">{children}</div>
    </div>
  );
}

export function Failure({ error, retry }: { error: Error; retry: () => void }) {
  return (
    <div role="alert">
      <Empty icon={CircleAlert} title="This could not be loaded">
        {error.message}
        <Button className="text-ink" onClick={() => retry()}>
          Try again
        </Button>
      </Empty>
    </div>
  );
}

type NoticeProps = { tone?: Tone; role?: "note" | "status" | "alert"; children: ReactNode };

export function Notice({ tone = "neutral", role = tone === "bad" ? "alert" : "note", children }: NoticeProps) {
  const Icon = tone === "warn" || tone === "bad" ? TriangleAlert : Info;
  return (
    <div role={role} className={clsx("flex gap-2 rounded-md px-3 py-2", TONES[tone])}>
      <Icon className="mt-0.75" />
      <div className="min-w-0 wrap-anywhere [&_a]:underline">{children}</div>
    </div>
  );
}

/** A query's data, or else its loading or error state. */
export function Loaded<Data>({
  query,
  rows,
  children,
}: {
  query: UseQueryResult<Data>;
  rows?: number;
  children: (data: Data) => ReactNode;
}) {
  if (query.error) return <Failure error={query.error} retry={query.refetch} />;
  return query.data === undefined ? <Loading rows={rows} /> : children(query.data);
}

type FoundProps<Data, Item> = {
  query: UseQueryResult<Data>;
  pick: (data: Data) => Item | null;
  noun: string;
  parent: { label: string; to: string };
  children: (item: Item) => ReactNode;
};

/** A detail page, or else a page that says why its subject is not there. */
export function Found<Data, Item>({ query, pick, noun, parent, children }: FoundProps<Data, Item>) {
  const item = query.data && pick(query.data);
  if (item) return children(item);
  return (
    <Page title={noun} parent={parent}>
      <div className={CARD}>
        <Loaded query={query}>
          {() => (
            <Empty icon={SearchX} title={`${noun} not found`}>
              It belongs to another workspace, has been erased, or the link is incomplete.
            </Empty>
          )}
        </Loaded>
      </div>
    </Page>
  );
}
