import { execFile } from "node:child_process";

const TIMEOUT_MS = 10_000;

let resultsSent = Promise.resolve();

// Resolves to `{ decision, reason }` if the call is denied or needs approval. It never rejects: recording must not break the agent.
async function report(event, payload) {
  try {
    const body = JSON.stringify(payload);
    await resultsSent;
    const verdict = JSON.parse(await runHook(event, body));
    return verdict.decision ? { reason: "Denied by toolledger.", ...verdict } : undefined;
  } catch {
    return undefined;
  }
}

// The agent does not wait for this. The next report does, so the order holds and the end of a turn leaves none behind.
function reportResult(event, payload) {
  resultsSent = report(event, payload);
}

function runHook(event, body) {
  return new Promise((resolve, reject) => {
    const [program, ...args] = COMMAND;
    const child = execFile(program, [...args, "--event", event], { timeout: TIMEOUT_MS }, (error, answer) =>
      error ? reject(error) : resolve(answer),
    );
    child.stdin.on("error", reject).end(body);
  });
}
