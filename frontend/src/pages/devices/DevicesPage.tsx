import { Laptop } from "lucide-react";
import type { ReactNode } from "react";
import { useGraph } from "@/api/client";
import { graphql, type ResultOf, type Schema } from "@/api/graphql";
import { formatCount } from "@/lib/format";
import { dayMinuteStyle, ZONE } from "@/lib/time";
import { AddressNotices } from "@/list/AddressNotices";
import { FILTERS } from "@/list/controls";
import { FilterBar } from "@/list/FilterBar";
import { ListCard } from "@/list/ListCard";
import { useList, useListQuery } from "@/list/useList";
import { useViewer } from "@/shell/viewer";
import { Badge, type Tone } from "@/ui/Badge";
import { Card } from "@/ui/Card";
import type { Column } from "@/ui/DataTable";
import { Link } from "@/ui/Link";
import { Page } from "@/ui/Page";
import { Empty } from "@/ui/states";
import { VANTAGES } from "@/values/labels";
import { Time } from "@/values/Time";

const DevicesQuery = graphql(`
  query Devices($filter: DeviceFilter, $after: String) {
    devices(filter: $filter, after: $after) {
      nodes {
        id user machine state version lastReportedAt
        spool { waiting lost toldAt }
        clients { name version canHaveHooks lastReportedAt disconnectedAt vantages { vantage lastSeenAt } }
      }
      pageInfo { hasNextPage endCursor }
    }
  }
`);

const MissingQuery = graphql("query UsersWithoutDevice { usersWithoutDevice }");

type Device = ResultOf<typeof DevicesQuery>["devices"]["nodes"][number];
type Client = Device["clients"][number];

const REFRESH_MS = 5000;
/** A vantage point that is this far behind its client's last report is no longer shown as working. */
const BEHIND_MS = 24 * 3600 * 1000;

const STATES: Record<Schema<"DeviceState">, { tone: Tone; children: string; hint: string }> = {
  ACTIVE: { tone: "good", children: "Active", hint: "It reported within the last day." },
  IDLE: { tone: "neutral", children: "Idle", hint: "It has not reported for over a day." },
  SILENT: { tone: "warn", children: "Silent", hint: "It used to report, and has not for several working days." },
  WAITING: { tone: "accent", children: "Not used yet", hint: "It is connected, and no client has reported." },
  DISCONNECTED: { tone: "neutral", children: "Disconnected", hint: "All of its clients were disconnected." },
  IMPORTED: { tone: "neutral", children: "Imported", hint: "Only imported history tells of it." },
};

const unknown = (text = "Unknown") => <span className="text-muted">{text}</span>;
const when = (at: string) => <Time at={at} style={dayMinuteStyle} />;

function TwoLines({ children, below }: { children: ReactNode; below: ReactNode }) {
  return (
    <div className="leading-5 whitespace-normal wrap-anywhere">
      <p>{children}</p>
      <p className="text-xs text-muted">{below}</p>
    </div>
  );
}

function ClientLine({ client, isSilent }: { client: Client; isSilent: boolean }) {
  const { name, version, canHaveHooks, lastReportedAt, disconnectedAt, vantages } = client;
  const lacksHooks = canHaveHooks && lastReportedAt && !vantages.some(({ vantage }) => vantage === "HOOK");
  return (
    <li className="flex flex-wrap items-center gap-x-1.5 gap-y-1 whitespace-normal wrap-anywhere">
      <span className="mr-1">
        {name ?? unknown("Unknown client")} <span className="text-muted">{version}</span>
      </span>
      {vantages.map(({ vantage, lastSeenAt }) => {
        const [label, seen] = [VANTAGES[vantage], dayMinuteStyle.format(new Date(lastSeenAt))];
        const isBehind = Date.parse(lastReportedAt ?? lastSeenAt) - Date.parse(lastSeenAt) > BEHIND_MS;
        const works = !isBehind && !isSilent && !disconnectedAt && vantage !== "TRANSCRIPT";
        return (
          <Badge key={vantage} tone={works ? "accent" : "neutral"} hint={`Last seen on ${seen}`}>
            {isBehind ? `${label}, last on ${seen}` : label}
          </Badge>
        );
      })}
      {lacksHooks && !disconnectedAt && <Badge tone="warn">No hooks seen</Badge>}
      <span className="text-xs text-muted empty:hidden">
        {disconnectedAt ? <>disconnected on {when(disconnectedAt)}</> : !lastReportedAt && "no report yet"}
      </span>
    </li>
  );
}

function Spool({ spool }: Device) {
  if (!spool) return unknown();
  return (
    <TwoLines below={<>as of {when(spool.toldAt)}</>}>
      {spool.waiting ? <Badge tone="warn">{formatCount(spool.waiting)} waiting</Badge> : "Empty"}{" "}
      {spool.lost ? <Badge tone="bad">{formatCount(spool.lost)} lost</Badge> : null}
    </TwoLines>
  );
}

const COLUMNS: Column<Device>[] = [
  {
    header: "User and machine",
    width: 13,
    cell: ({ user, machine }) => (
      <TwoLines below={machine ?? "Unknown machine"}>
        <span className="font-medium">{user}</span>
      </TwoLines>
    ),
  },
  { header: "State", width: 7.25, cell: ({ state }) => <Badge {...STATES[state]} /> },
  { header: "Last report", width: 8, cell: ({ lastReportedAt: at }) => (at ? when(at) : unknown("None")) },
  {
    header: "Clients and vantage points",
    cell: ({ clients, state }) => (
      <ul className="space-y-1">
        {clients.map((client) => (
          <ClientLine key={client.name} client={client} isSilent={state === "SILENT"} />
        ))}
      </ul>
    ),
  },
  { header: "toolledger", width: 6, hideBelow: "md", cell: ({ version }) => version ?? unknown() },
  { header: "Spool", width: 11.5, cell: (device) => <Spool {...device} /> },
];

function Missing() {
  const users = useGraph(MissingQuery, {}).data?.usersWithoutDevice;
  if (!users?.length) return null;
  return (
    <Card title="Not reporting yet" detail="They hold a client's token, and no client has reported with it">
      <p className="px-4 py-3 wrap-anywhere">{users.join(", ")}</p>
    </Card>
  );
}

const STATE_NAMES = Object.fromEntries(Object.entries(STATES).map(([state, { children }]) => [state, children]));

export function Component() {
  const list = useList<Schema<"DeviceFilter">>([
    FILTERS.user,
    { name: "state", label: "State", kind: "choice", options: STATE_NAMES },
  ]);
  const query = useListQuery(list, DevicesQuery, (data) => data.devices, {}, REFRESH_MS);
  const isAdmin = useViewer()?.role === "ADMIN";
  return (
    <Page title="Devices" summary={`Who reports from which machine, and who has stopped. Times are in ${ZONE}.`}>
      <FilterBar specs={list.specs} values={list.values} onChange={list.change} />
      <AddressNotices list={list} />
      <ListCard
        label="Devices"
        query={query}
        columns={COLUMNS}
        empty={
          <Empty icon={Laptop} title="No devices">
            <span>
              A machine is listed once it{" "}
              <Link to="/connect" className="link underline">
                connects a client
              </Link>
              .
            </span>
          </Empty>
        }
      />
      {isAdmin && <Missing />}
    </Page>
  );
}
