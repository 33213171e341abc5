import { useMutation, useQueryClient } from "@tanstack/react-query";
import { Bell, Send } from "lucide-react";
import { request } from "@/api/client";
import { graphql, type ResultOf, type Schema } from "@/api/graphql";
import { formatCount, plural } from "@/lib/format";
import { secondStyle, ZONE } from "@/lib/time";
import { href } from "@/lib/url";
import { AddressNotices } from "@/list/AddressNotices";
import { ListCard } from "@/list/ListCard";
import { useList, useListQuery, useViewQuery } from "@/list/useList";
import { Badge, type Tone } from "@/ui/Badge";
import { Button } from "@/ui/Button";
import { Card } from "@/ui/Card";
import { type Column, DataTable } from "@/ui/DataTable";
import { Link } from "@/ui/Link";
import { Page } from "@/ui/Page";
import { Segments } from "@/ui/Segments";
import { Empty, Loaded, Notice } from "@/ui/states";
import { Time } from "@/values/Time";

const DestinationsQuery = graphql(`
  query AlertDestinations { alertDestinations { name format on lastDelivery { state answer createdAt } } }
`);

const DeliveriesQuery = graphql(`
  query AlertDeliveries($state: DeliveryState, $after: String) {
    alertDeliveries(state: $state, after: $after) {
      nodes { id createdAt destination type eventCount state attempts nextAttemptAt answer event { title itemId callId } }
      pageInfo { hasNextPage endCursor }
    }
  }
`);

const SendTest = graphql(
  "mutation SendTestAlert($destination: String!) { sendTestAlert(destination: $destination) { id } }",
);

type Destination = ResultOf<typeof DestinationsQuery>["alertDestinations"][number];
type Delivery = ResultOf<typeof DeliveriesQuery>["alertDeliveries"]["nodes"][number];

const REFRESH_MS = 2000;
const VIEWS = { all: "All", pending: "Pending", failed: "Failed" };
const EXAMPLE = `[[alerts]]
on = ["secret", "risk"]
format = "slack"
url_env = "SLACK_URL"`;

const STATES: Record<Schema<"DeliveryState">, [Tone, string]> = {
  PENDING: ["accent", "Sending"],
  SENT: ["good", "Sent"],
  FAILED: ["bad", "Failed"],
  DROPPED: ["neutral", "Dropped"],
};

function StateBadge({ state, answer }: Pick<Delivery, "state" | "answer">) {
  const [tone, label]: [Tone, string] = state === "PENDING" && answer ? ["warn", "Retrying"] : STATES[state];
  return <Badge tone={tone}>{label}</Badge>;
}

function Subject({ type, eventCount, event }: Delivery) {
  if (type === "test") return "A test";
  if (type === "digest") return `A digest of ${plural(eventCount, "alert")}`;
  if (!event) return <span className="text-muted">Erased or withdrawn since</span>;
  return (
    <Link to={event.itemId ? href("/inbox", { item: event.itemId }) : `/tool-calls/${event.callId}`} className="link">
      {event.title}
    </Link>
  );
}

const DELIVERIES: Column<Delivery>[] = [
  { header: "Time", width: 9.25, cell: (row) => <Time at={row.createdAt} /> },
  { header: "About", cell: (row) => <Subject {...row} /> },
  { header: "Destination", width: 10, cell: (row) => row.destination },
  { header: "State", width: 6, cell: (row) => <StateBadge {...row} /> },
  { header: "Attempts", width: 5.5, numeric: true, cell: (row) => formatCount(row.attempts) },
  { header: "Last answer", cell: ({ answer }) => answer && <span className="whitespace-normal">{answer}</span> },
  {
    header: "Next attempt",
    width: 7.5,
    hideBelow: "md",
    cell: ({ nextAttemptAt }) => nextAttemptAt && <Time at={nextAttemptAt} style={secondStyle} />,
  },
];

const destinationColumns = (test: (name: string) => void): Column<Destination>[] => [
  { header: "Name", cell: ({ name }) => <span className="font-medium">{name}</span> },
  { header: "Format", width: 7, cell: ({ format }) => (format === "slack" ? "Slack" : "Webhook") },
  { header: "Gets", cell: ({ on }) => <span className="whitespace-normal">{on.join(", ")}</span> },
  {
    header: "Last delivery",
    width: 15,
    cell: ({ lastDelivery: last }) =>
      last && (
        <>
          <StateBadge {...last} /> <Time at={last.createdAt} />
        </>
      ),
  },
  {
    header: "Action",
    width: 9,
    numeric: true,
    cell: ({ name }) => (
      <Button onClick={() => test(name)}>
        <Send />
        Send a test
      </Button>
    ),
  },
];

export function Component() {
  const list = useList([]);
  const view = list.own.state ?? "all";
  const state = view === "all" ? null : view.toUpperCase();
  const destinations = useViewQuery(list, DestinationsQuery, () => ({}), REFRESH_MS);
  const deliveries = useListQuery(list, DeliveriesQuery, (data) => data.alertDeliveries, { state }, REFRESH_MS);
  const client = useQueryClient();
  const test = useMutation({
    mutationFn: (destination: string) => request(SendTest, { destination }),
    onSuccess: () => client.invalidateQueries(),
  });
  return (
    <Page title="Alerts" summary={`Who is told when an item opens, and whether it got through. Times are in ${ZONE}.`}>
      <AddressNotices list={list} />
      {test.error && <Notice tone="bad">{test.error.message}</Notice>}
      <Card title="Destinations" detail="From the server's config file">
        <Loaded query={destinations}>
          {({ alertDestinations: rows }) =>
            rows.length ? (
              <DataTable label="Destinations" columns={destinationColumns(test.mutate)} rows={rows} />
            ) : (
              <Empty icon={Bell} title="Nobody is told yet">
                Add this to the config file, and start the server with a Slack incoming webhook's address in SLACK_URL.
                Signed webhooks work likewise.
                <pre className="code rounded-md border bg-canvas px-3 py-2 text-left text-ink">{EXAMPLE}</pre>
              </Empty>
            )
          }
        </Loaded>
      </Card>
      <div className="flex">
        <Segments label="State" options={VIEWS} value={view} onChange={(next) => list.change({ state: next })} />
      </div>
      <ListCard
        label="Deliveries"
        query={deliveries}
        columns={DELIVERIES}
        empty={<Empty icon={Send} title="No deliveries" />}
      />
    </Page>
  );
}
