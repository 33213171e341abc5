import type { RouteObject } from "react-router";
import { LIVE, type ListAddress } from "./list/address";
import { Crashed, NoSuchPage } from "./shell/dead-ends";
import { Shell } from "./shell/Shell";
import { Loading } from "./ui/states";

const list = (address: ListAddress) => ({ handle: address });
const conversations = list({ filter: "ConversationFilter", sort: "ConversationSort" });
const untimed = list({ timed: false });

const pages: RouteObject[] = [
  { index: true, ...list({ byProject: true }), lazy: () => import("./pages/overview/OverviewPage") },
  {
    path: "artifacts",
    ...list({ filter: "ArtifactFilter", own: LIVE }),
    lazy: () => import("./pages/artifacts/ArtifactsPage"),
  },
  { path: "artifacts/:id", lazy: () => import("./pages/artifacts/ArtifactPage") },
  {
    path: "tool-calls",
    ...list({ filter: "ToolCallFilter", own: LIVE }),
    lazy: () => import("./pages/calls/CallsPage"),
  },
  { path: "tool-calls/:id", lazy: () => import("./pages/calls/CallPage") },
  {
    path: "files",
    ...list({ filter: "ToolCallFilter", own: { view: ["tree", "latest"] }, texts: ["in", "file", "name"] }),
    lazy: () => import("./pages/files/FilesPage"),
  },
  { path: "commands", ...list({ filter: "ToolCallFilter" }), lazy: () => import("./pages/commands/CommandsPage") },
  {
    path: "hosts",
    ...list({
      byProject: true,
      isOpenEnded: true,
      own: { view: ["hosts", "packages"], sort: ["FIRST_SEEN", "LAST_SEEN", "CALLS"], new: ["true"] },
    }),
    lazy: () => import("./pages/hosts/HostsPage"),
  },
  { path: "requests", ...list({ filter: "RequestFilter" }), lazy: () => import("./pages/requests/RequestsPage") },
  { path: "requests/:id", lazy: () => import("./pages/requests/RequestPage") },
  { path: "conversations", ...conversations, lazy: () => import("./pages/conversations/ConversationsPage") },
  { path: "conversations/:id", lazy: () => import("./pages/conversations/ConversationPage") },
  { path: "traces", ...conversations, lazy: () => import("./pages/traces/TracesPage") },
  { path: "traces/:id", lazy: () => import("./pages/traces/TracePage") },
  {
    path: "analysis/skills",
    ...list({ filter: "SkillFilter", sort: "SkillSort", own: { view: ["skills", "files"] } }),
    lazy: () => import("./pages/analysis/SkillsPage"),
  },
  { path: "analysis/conversations", ...conversations, lazy: () => import("./pages/analysis/ConversationsPage") },
  {
    path: "findings",
    ...list({ filter: "FindingFilter", own: { view: ["secrets", "all"] } }),
    lazy: () => import("./pages/findings/FindingsPage"),
  },
  { path: "findings/:fingerprint", lazy: () => import("./pages/findings/SecretPage") },
  {
    path: "inbox",
    ...list({
      filter: "ReviewItemFilter",
      timed: false,
      own: { status: ["open", "resolved", "accepted", "false_positive", "all"] },
    }),
    lazy: () => import("./pages/inbox/InboxPage"),
  },
  {
    path: "alerts",
    ...list({ timed: false, own: { state: ["all", "pending", "failed"] } }),
    lazy: () => import("./pages/alerts/AlertsPage"),
  },
  {
    path: "usage",
    ...list({ byProject: true, own: { by: ["project", "model", "user", "client"], of: ["cost", "tokens"] } }),
    lazy: () => import("./pages/usage/UsagePage"),
  },
  { path: "rules", lazy: () => import("./pages/rules/RulesPage") },
  {
    path: "devices",
    ...list({ filter: "DeviceFilter", timed: false }),
    lazy: () => import("./pages/devices/DevicesPage"),
  },
  { path: "tokens", ...untimed, lazy: () => import("./pages/access/TokensPage") },
  { path: "sign-ins", ...untimed, lazy: () => import("./pages/access/SignInsPage") },
  { path: "audit", ...untimed, lazy: () => import("./pages/access/AuditPage") },
  { path: "integrity", lazy: () => import("./pages/integrity/IntegrityPage") },
  { path: "connect", lazy: () => import("./pages/connect/ConnectPage") },
  { path: "explorer", lazy: () => import("./pages/explorer/ExplorerPage") },
  { path: "*", Component: NoSuchPage },
];

export const routes: RouteObject[] = [
  {
    Component: Shell,
    handle: pages.map(({ path = "" }) => `/${path}`),
    children: [{ ErrorBoundary: Crashed, HydrateFallback: Loading, children: pages }],
  },
];
