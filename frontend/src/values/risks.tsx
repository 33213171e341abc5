import { TriangleAlert } from "lucide-react";
import { humanise } from "@/lib/format";
import { Badge } from "@/ui/Badge";

/** The API keeps this one apart from a call's own risks, as it rests on the whole session. */
export const SECRET_THEN_SEND = "secret-then-send";

/** Worst first. */
export const RISKS: Record<string, { label: string; meaning: string }> = {
  [SECRET_THEN_SEND]: {
    label: "Secret, then sent data",
    meaning: "Its session met a secret or a credential file, and then sent data out.",
  },
  upload: { label: "Upload", meaning: "It sends local files to another machine." },
  "remote-script": { label: "Remote script", meaning: "It runs what it downloads." },
  "destroy-data": { label: "Destroys data", meaning: "It drops or empties a table, bucket, cluster or the like." },
  "mass-delete": { label: "Mass delete", meaning: "It deletes the project, its .git, or a tree outside it." },
  "agent-settings": { label: "Agent settings", meaning: "It changes an agent's settings or hooks, or toolledger's." },
  "credential-file": { label: "Credential file", meaning: "It reads a file that exists to hold secrets." },
  "history-rewrite": { label: "Rewrites history", meaning: "It force-pushes, or discards git work." },
  publish: { label: "Publishes", meaning: "It releases a package or an image." },
  privilege: { label: "Privilege", meaning: "It runs as another user." },
  "outside-project": {
    label: "Outside the project",
    meaning: "It writes or deletes outside the project and temporary folders.",
  },
};

export const riskLabel = (risk: string) => RISKS[risk]?.label ?? humanise(risk.replaceAll("-", " "));

export function RiskBadge({ risk }: { risk: string }) {
  return (
    <Badge tone="bad" icon={TriangleAlert} hint={RISKS[risk]?.meaning}>
      {riskLabel(risk)}
    </Badge>
  );
}
