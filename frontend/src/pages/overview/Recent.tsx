import { Globe, Package } from "lucide-react";
import type { ReactNode } from "react";
import { dayMinuteStyle, type TimeRange } from "@/lib/time";
import { href } from "@/lib/url";
import { titleOf } from "@/pages/conversations/list";
import { Card } from "@/ui/Card";
import { Link } from "@/ui/Link";
import { callsWith, fileHistory } from "@/values/effects";
import { FilePath } from "@/values/FilePath";
import { ProjectName } from "@/values/Project";
import { Time } from "@/values/Time";
import type { OverviewData } from "./query";

type Props = { data: OverviewData; range: TimeRange };
type Line = { to: string; at: string; label: ReactNode; project?: string | null };

const SHOWN = 8;

export function LatestFiles({ data, range }: Props) {
  const lines = data.changedFiles.nodes.map(({ project, path, lastChangedAt }) => ({
    to: fileHistory(project, path),
    at: lastChangedAt,
    project,
    label: <FilePath path={path} />,
  }));
  return <Lines title="Last changed files" all={href("/files", range)} lines={lines} />;
}

export function LatestConversations({ data, range }: Props) {
  const lines = data.conversations.nodes.map((conversation) => ({
    to: `/conversations/${conversation.id}`,
    at: conversation.lastActivityAt,
    project: conversation.project,
    label: <span className="truncate">{titleOf(conversation)}</span>,
  }));
  return <Lines title="Latest conversations" all={href("/conversations", range)} lines={lines} />;
}

export function NewTargets({ data, range }: Props) {
  const lines = [...data.newHosts.nodes, ...data.newPackages.nodes]
    .sort((a, b) => Date.parse(b.firstSeenAt) - Date.parse(a.firstSeenAt))
    .map(({ kind, name, firstSeenAt }) => ({
      to: callsWith(kind, name),
      at: firstSeenAt,
      label: (
        <>
          {kind === "HOST" ? <Globe className="text-muted" /> : <Package className="text-muted" />}
          <span className="code truncate">{name}</span>
        </>
      ),
    }));
  return <Lines title="New hosts and packages" all={href("/hosts", range)} lines={lines} />;
}

function Lines({ title, all, lines }: { title: string; all: string; lines: Line[] }) {
  if (!lines.length) return null;
  return (
    <Card
      title={title}
      actions={
        <Link to={all} className="link">
          See all
        </Link>
      }
    >
      <ul className="p-2">
        {lines.slice(0, SHOWN).map(({ to, at, label, project }) => (
          <li key={to}>
            <Link to={to} className="flex h-7 items-center gap-2 rounded-md px-2 hover:bg-raised">
              {label}
              {project && (
                <span className="max-w-28 shrink-0 truncate text-xs text-muted">
                  <ProjectName name={project} />
                </span>
              )}
              <span className="ml-auto text-xs">
                <Time at={at} style={dayMinuteStyle} />
              </span>
            </Link>
          </li>
        ))}
      </ul>
    </Card>
  );
}
