import {
  ChartColumn,
  FileDiff,
  Globe,
  Inbox,
  KeyRound,
  LayoutDashboard,
  type LucideIcon,
  MessagesSquare,
  Scale,
  Settings,
  SquareTerminal,
  Wrench,
} from "lucide-react";
import { useLocation, useMatches } from "react-router";
import { useGraph } from "@/api/client";
import { graphql } from "@/api/graphql";
import { useViewer } from "./viewer";

type Tab = { label: string; to: string; needs?: "admin" | "gateway" };

/** An entry of the menu. It opens its first page, and the others are tabs there. */
export type Section = { label: string; icon: LucideIcon; group: number; pages: Tab[] };

const section = (group: number, label: string, icon: LucideIcon, to: string, ...others: Tab[]): Section => ({
  group,
  label,
  icon,
  pages: [{ label, to }, ...others],
});

const SECTIONS: Section[] = [
  section(0, "Overview", LayoutDashboard, "/"),
  section(0, "Inbox", Inbox, "/inbox"),
  section(0, "Findings", KeyRound, "/findings"),
  section(
    1,
    "Conversations",
    MessagesSquare,
    "/conversations",
    { label: "Traces", to: "/traces" },
    { label: "Rankings", to: "/analysis/conversations" },
    { label: "Skills", to: "/analysis/skills" },
  ),
  section(
    1,
    "Tool calls",
    Wrench,
    "/tool-calls",
    { label: "Artifacts", to: "/artifacts" },
    { label: "Requests", to: "/requests", needs: "gateway" },
  ),
  section(1, "Files", FileDiff, "/files"),
  section(1, "Commands", SquareTerminal, "/commands"),
  section(1, "Hosts and packages", Globe, "/hosts"),
  section(1, "Usage", ChartColumn, "/usage"),
  {
    group: 2,
    label: "Governance",
    icon: Scale,
    pages: [
      { label: "Rules", to: "/rules" },
      { label: "Alerts", to: "/alerts", needs: "admin" },
      { label: "Integrity", to: "/integrity" },
      { label: "Audit trail", to: "/audit", needs: "admin" },
    ],
  },
  {
    group: 2,
    label: "Setup",
    icon: Settings,
    pages: [
      { label: "Connect a client", to: "/connect" },
      { label: "Devices", to: "/devices" },
      { label: "Tokens", to: "/tokens", needs: "admin" },
      { label: "Sign-ins", to: "/sign-ins", needs: "admin" },
      { label: "API explorer", to: "/explorer" },
    ],
  },
];

const AnyRequestQuery = graphql("query AnyRequest { requests(first: 1) { nodes { id } } }");

/** The sections, with the pages that are of use to this viewer, and the one that holds the open page. */
export function useSections() {
  const { pathname } = useLocation();
  const paths = useMatches()[0]?.handle as string[];
  const has = {
    admin: useViewer()?.role === "ADMIN",
    gateway: Boolean(useGraph(AnyRequestQuery, {}).data?.requests.nodes.length),
  };
  const isOpen = ({ to }: Tab) => pathname === to || pathname.startsWith(`${to}/`);
  const isOffered = (page: Tab) => !page.needs || has[page.needs] || (page.needs === "gateway" && isOpen(page));
  const sections = SECTIONS.map((each) => ({
    ...each,
    pages: each.pages.filter((page) => paths.includes(page.to) && isOffered(page)),
  })).filter(({ pages }) => pages.length);
  return { sections, open: sections.find(({ pages }) => pages.some(isOpen)), isOpen };
}
