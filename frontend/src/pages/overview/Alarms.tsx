import { KeyRound, ShieldOff } from "lucide-react";
import { dayMinuteStyle, type TimeRange } from "@/lib/time";
import { href } from "@/lib/url";
import { Card } from "@/ui/Card";
import { Link } from "@/ui/Link";
import { Time } from "@/values/Time";
import type { OverviewData } from "./query";

const SHOWN = 5;

export function Alarms({ data, range }: { data: Pick<OverviewData, "secrets" | "bypasses">; range: TimeRange }) {
  const secrets = data.secrets.nodes.map(({ fingerprint, rule, lastSeenAt, spread }) => ({
    Icon: KeyRound,
    to: `/findings/${fingerprint}`,
    at: lastSeenAt,
    title: rule,
    detail: `${spread?.users.join(", ")} · ${spread?.reachedProvider ? "reached" : "may have reached"} a provider`,
  }));
  const bypasses = data.bypasses.nodes.map(({ id, createdAt, tool, user, inputSummary }) => ({
    Icon: ShieldOff,
    to: `/tool-calls/${id}`,
    at: createdAt,
    title: `${tool} bypassed the gateway`,
    detail: [user, inputSummary].filter(Boolean).join(" · "),
  }));
  const alarms = [...secrets, ...bypasses].sort((a, b) => Date.parse(b.at) - Date.parse(a.at)).slice(0, SHOWN);
  return (
    <Card
      title="Latest secrets and bypasses"
      actions={
        <Link to={href("/findings", range)} className="link">
          All findings
        </Link>
      }
    >
      {alarms.length === 0 && <p className="px-4 py-3 text-muted">None in this time range.</p>}
      <ul className="p-2 empty:hidden">
        {alarms.map(({ Icon, to, at, title, detail }) => (
          <li key={to}>
            <Link
              to={to}
              className="grid grid-cols-[auto_minmax(0,1fr)_auto] items-center gap-x-2 rounded-md px-2 py-1 hover:bg-raised"
            >
              <Icon className="text-bad" />
              <span className="truncate font-medium">{title}</span>
              <span className="text-xs">
                <Time at={at} style={dayMinuteStyle} />
              </span>
              <span className="col-span-2 col-start-2 truncate text-xs text-muted">{detail}</span>
            </Link>
          </li>
        ))}
      </ul>
    </Card>
  );
}
