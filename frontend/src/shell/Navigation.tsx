import {
  ArrowLeftRight,
  Braces,
  ChartColumn,
  ChartNoAxesGantt,
  KeyRound,
  LayoutDashboard,
  type LucideIcon,
  MessagesSquare,
  Package,
  Plug,
  ScrollText,
  ShieldAlert,
  Sparkles,
  Users,
  Wrench,
} from "lucide-react";
import { NavLink } from "react-router";
import { useViewer } from "./viewer";

type Entry = [label: string, to: string, icon: LucideIcon];

const GROUPS: { name?: string; adminOnly?: boolean; entries: Entry[] }[] = [
  {
    entries: [
      ["Overview", "/", LayoutDashboard],
      ["Findings", "/findings", ShieldAlert],
    ],
  },
  {
    name: "Ledger",
    entries: [
      ["Tool calls", "/tool-calls", Wrench],
      ["Artifacts", "/artifacts", Package],
      ["Requests", "/requests", ArrowLeftRight],
      ["Conversations", "/conversations", MessagesSquare],
      ["Traces", "/traces", ChartNoAxesGantt],
    ],
  },
  {
    name: "Analysis",
    entries: [
      ["By skill", "/analysis/skills", Sparkles],
      ["By conversation", "/analysis/conversations", ChartColumn],
    ],
  },
  {
    name: "Access",
    adminOnly: true,
    entries: [
      ["Tokens", "/tokens", KeyRound],
      ["Sign-ins", "/sign-ins", Users],
      ["Audit trail", "/audit", ScrollText],
    ],
  },
];

const ENTRY =
  "flex h-8 md:h-7 items-center gap-2.5 rounded-md px-2 font-medium text-muted hover:bg-raised hover:text-ink " +
  "aria-[current=page]:bg-accent-soft aria-[current=page]:text-accent";

export function Navigation() {
  const isAdmin = useViewer()?.role === "ADMIN";
  return (
    <nav aria-label="Main" className="flex flex-1 flex-col gap-3">
      {GROUPS.filter((group) => isAdmin || !group.adminOnly).map(({ name, entries }, index) => (
        <div key={index} className="space-y-px">
          {name && <p className="px-2 py-1 text-xs text-muted">{name}</p>}
          {entries.map(([label, to, Icon]) => (
            <NavLink key={to} to={to} end={to === "/"} className={ENTRY}>
              <Icon className="size-4" />
              {label}
            </NavLink>
          ))}
        </div>
      ))}
      <div className="mt-auto space-y-px">
        <NavLink to="/connect" className={ENTRY}>
          <Plug className="size-4" />
          Connect a client
        </NavLink>
        <NavLink to="/explorer" className={ENTRY}>
          <Braces className="size-4" />
          API explorer
        </NavLink>
      </div>
    </nav>
  );
}
