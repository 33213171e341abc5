import { execFile } from "node:child_process";

const TIMEOUT_MS = 10_000;

// Resolves to the reason if the call is denied. It never rejects: recording must not break the agent.
function report(event, payload) {
  return new Promise((resolve, reject) => {
    const body = JSON.stringify(payload);
    const [program, ...args] = COMMAND;
    const child = execFile(program, [...args, "--event", event], { timeout: TIMEOUT_MS }, (error, answer) =>
      error ? reject(error) : resolve(answer),
    );
    child.stdin.on("error", reject).end(body);
  })
    .then(JSON.parse)
    .then((verdict) => (verdict.decision === "deny" ? verdict.reason || "Denied by toolledger." : undefined))
    .catch(() => undefined);
}
