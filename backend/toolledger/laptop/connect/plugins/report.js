import { execFile } from "node:child_process";

const TIMEOUT_MS = 10_000;

// Resolves to `{ decision, reason }` if the call is denied or needs approval. It never rejects: recording must not break the agent.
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
    .then((verdict) => (verdict.decision ? { reason: "Denied by toolledger.", ...verdict } : undefined))
    .catch(() => undefined);
}
