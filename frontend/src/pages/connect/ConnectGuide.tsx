import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { request } from "@/api/client";
import { graphql } from "@/api/graphql";
import { useViewer } from "@/shell/viewer";
import { Snippet } from "@/ui/Copy";
import { Loading, Notice } from "@/ui/states";

const CreateOwnToken = graphql('mutation CreateOwnToken { createOwnToken(label: "Own client") { token } }');

const CLIENTS = {
  "": "All that are installed",
  "claude-code": "Claude Code",
  codex: "Codex",
  opencode: "OpenCode",
  "gemini-cli": "Gemini CLI",
  pi: "Pi",
  copilot: "Copilot",
  cursor: "Cursor",
};

/** Commands that record as the viewer, in this workspace, on this server. */
export function ConnectGuide({ title }: { title: string }) {
  const viewer = useViewer();
  const [client, setClient] = useState("");
  const [gateway, setGateway] = useState(false);
  // Through a tunnel, a browser on another machine looks local to the server.
  const [isElsewhere, setElsewhere] = useState(false);
  const create = useMutation({ gcTime: 0, mutationFn: () => request(CreateOwnToken, {}) });
  if (!viewer) return <Loading />;

  const { commands } = viewer;
  const token = create.data?.createOwnToken.token;
  const dataDirOption = isElsewhere ? null : commands.dataDirOption;
  const program = dataDirOption ? commands.program : "toolledger";
  const options = dataDirOption
    ? `${dataDirOption} ${commands.viewerOptions}`
    : `${commands.urlOption} ${token ? `--token ${token}` : commands.workspaceOption}`;
  const signsIn = !dataDirOption && !token;
  return (
    <div className="mx-auto max-w-xl space-y-5 px-4 py-10">
      <div>
        <h2 className="text-lg font-semibold tracking-tight">{title}</h2>
        <p className="mt-1 text-muted wrap-anywhere">
          Connect a client, and each tool call that it makes appears here, scanned and counted once. It is recorded as{" "}
          <b className="text-ink">{viewer.user}</b> in the workspace <b className="text-ink">{viewer.workspace}</b>.
        </p>
      </div>
      {!dataDirOption && (
        <Step
          title="Install the client"
          command={commands.install}
          detail="It needs Python 3.11 or later, or uv. The program goes into ~/.local/bin, which should be on your PATH."
        />
      )}
      {token && <Notice>These commands hold your token, which is not shown again.</Notice>}
      <Step
        title="Record your own agents"
        command={[program, "connect", client, gateway && "--gateway", options].filter(Boolean).join(" ")}
        detail={`It ${signsIn ? "signs you in through the browser, " : ""}shows what it will change, and asks first.`}
      >
        <div className="flex flex-wrap items-center gap-3">
          <select aria-label="Client" className="control" onChange={(event) => setClient(event.target.value)}>
            {Object.entries(CLIENTS).map(([name, label]) => (
              <option key={name} value={name}>
                {label}
              </option>
            ))}
          </select>
          <label className="flex items-center gap-1.5">
            <input type="checkbox" onChange={(event) => setGateway(event.target.checked)} />
            Also record model requests
          </label>
        </div>
      </Step>
      <Step
        title="Bring in what they have already done"
        command={`${program} import ${options}`}
        detail="Reads your clients' history from your disk."
      />
      {dataDirOption && (
        <Step
          title="Or look around first"
          command={`${program} demo ${dataDirOption}`}
          detail="Sends a week of made-up traffic into a workspace of its own."
        />
      )}
      <Step
        title="If calls do not arrive"
        command={`${program} doctor`}
        detail="Says what is wrong, and how to mend it."
      />
      {!token && (
        <p className="border-t pt-4 text-muted">
          {dataDirOption ? (
            <button type="button" className="link" onClick={() => setElsewhere(true)}>
              Not on the server's machine?
            </button>
          ) : (
            <button type="button" className="link" disabled={create.isPending} onClick={() => create.mutate()}>
              For a build job, create a token instead
            </button>
          )}
        </p>
      )}
      {create.error && <Notice tone="bad">{create.error.message}</Notice>}
    </div>
  );
}

type StepProps = { title: string; command: string; detail: string; children?: ReactNode };

function Step({ title, command, detail, children }: StepProps) {
  return (
    <div className="space-y-1.5">
      <h3 className="font-medium">{title}</h3>
      {children}
      <Snippet text={command} />
      <p className="text-muted">{detail}</p>
    </div>
  );
}
