import { KeyRound, ShieldCheck, ShieldOff, TriangleAlert } from "lucide-react";
import { formatCount, humanise } from "@/lib/format";
import { dayMinuteStyle, type TimeRange } from "@/lib/time";
import { href } from "@/lib/url";
import { Badge, TONES } from "@/ui/Badge";
import { Card } from "@/ui/Card";
import { Link } from "@/ui/Link";
import { CallFlags } from "@/values/call";
import { inContext } from "@/values/effects";
import { shortName } from "@/values/Project";
import { RISKS, riskLabel, SECRET_THEN_SEND } from "@/values/risks";
import { UnusualRun } from "@/values/runs";
import { Time } from "@/values/Time";
import type { OverviewData } from "./query";

const SHOWN = 6;

function alarmsOf({ leaks, risky, bypasses, secrets }: OverviewData) {
  const calls = new Map([...leaks.nodes, ...risky.nodes, ...bypasses.nodes].map((call) => [call.id, call]));
  // A conversation that takes one risk again and again would crowd out the others.
  const alike = Map.groupBy(calls.values(), (call) =>
    [call.conversationId ?? call.id, call.bypassed, !call.sentAfterSecret, ...call.risks].join(),
  );
  const ofCalls = [...alike.values()].flatMap(([call, ...others]) =>
    call
      ? {
          Icon: call.bypassed ? ShieldOff : TriangleAlert,
          to: inContext(call),
          at: call.createdAt,
          isWorst: call.sentAfterSecret !== null,
          tool: call.tool,
          title: call.inputSummary,
          detail: [
            call.user,
            call.project && shortName(call.project),
            call.prompt?.excerpt && `“${call.prompt.excerpt}”`,
          ],
          badges: (
            <>
              <CallFlags call={call} />
              <UnusualRun call={call} />
              {others.length > 0 && <Badge>and more like it</Badge>}
            </>
          ),
        }
      : [],
  );
  // Secrets that came together are one line, and none where their call has a line already.
  const byPlace = new Map(
    secrets.nodes
      .toReversed()
      .map((secret) => [secret.latest.call?.id ?? `${secret.latest.user} ${secret.lastSeenAt}`, secret]),
  );
  const ofSecrets = [...byPlace]
    .filter(([place]) => !calls.has(place))
    .map(
      ([
        ,
        {
          fingerprint,
          rule,
          lastSeenAt,
          spread,
          latest: { user, subject, call },
        },
      ]) => ({
        Icon: KeyRound,
        to: `/findings/${fingerprint}`,
        at: lastSeenAt,
        isWorst: false,
        tool: call?.tool ?? `Secret in the ${humanise(subject).toLowerCase()}`,
        title: call?.inputSummary,
        detail: [
          user,
          call?.project && shortName(call.project),
          `the secret ${spread?.reachedProvider ? "reached" : "may have reached"} a provider`,
        ],
        badges: (
          <Badge tone="bad" icon={KeyRound}>
            {rule}
          </Badge>
        ),
      }),
    );
  return [...ofCalls, ...ofSecrets]
    .sort((a, b) => Number(b.isWorst) - Number(a.isWorst) || Date.parse(b.at) - Date.parse(a.at))
    .slice(0, SHOWN);
}

/** Data sent out after a secret, and then the latest. A call opens in its conversation, under its prompt. */
export function Alarms({ data, range }: { data: OverviewData; range: TimeRange }) {
  const alarms = alarmsOf(data);
  const sent = { name: SECRET_THEN_SEND, calls: data.overview.sentAfterSecret.count };
  const risks = [sent, ...data.overview.risks].filter(({ calls }) => calls);
  return (
    <Card
      title="Needs a look"
      actions={
        <Link to="/inbox" className="link">
          Review in the inbox
        </Link>
      }
    >
      {alarms.length === 0 && (
        <p className="flex items-center gap-2 px-4 py-3 text-muted">
          <ShieldCheck className="text-good" />
          No risky call or secret was found in this time range.
        </p>
      )}
      <ul className="p-2 empty:hidden">
        {alarms.map(({ Icon, to, at, tool, title, detail, badges }) => (
          <li key={to}>
            <Link to={to} className="flex items-center gap-3 rounded-md px-2 py-1.5 hover:bg-raised">
              <Icon className="text-bad" />
              <span className="min-w-0 flex-1">
                <span className="flex flex-wrap items-center gap-x-1">
                  <span className="mr-1 min-w-0 flex-[1_1_16rem] truncate">
                    <span className="mr-1 font-medium">{tool}</span> <span className="code">{title}</span>
                  </span>
                  {badges}
                </span>
                <span className="flex gap-3 text-xs text-muted">
                  <span className="flex-1 truncate">{detail.filter(Boolean).join(" · ")}</span>
                  <Time at={at} style={dayMinuteStyle} />
                </span>
              </span>
            </Link>
          </li>
        ))}
      </ul>
      {risks.length > 0 && (
        <nav aria-label="Risks" className="flex flex-wrap gap-1.5 border-t px-4 py-2.5">
          {risks.map(({ name, calls }) => (
            <Link
              key={name}
              to={href("/tool-calls", { ...range, risk: name })}
              title={RISKS[name]?.meaning}
              className={`flex h-6 items-center gap-1.5 rounded-full px-2.5 text-xs hover:text-accent ${TONES.neutral}`}
            >
              {riskLabel(name)}
              <data value={calls} className="font-semibold text-ink">
                {formatCount(calls)}
              </data>
            </Link>
          ))}
        </nav>
      )}
    </Card>
  );
}
