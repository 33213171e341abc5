import { createClient } from "graphql-ws";
import { apiUrl } from "@/lib/workspace";

type Listener = { connected(isConnected: boolean): void; changed(): void; failed(): void };

const RECONNECT_MS = 2000;
const CREDENTIAL_ENDED = 4403;

/** Follows a subscription, reconnecting until `signal` aborts or the sign-in ends. */
export function subscribe(query: string, variables: Record<string, unknown>, listener: Listener, signal: AbortSignal) {
  if (signal.aborted) return;
  const client = createClient({
    url: location.origin.replace("http", "ws") + apiUrl("/graphql"),
    retryAttempts: Infinity,
    retryWait: () => new Promise((resolve) => setTimeout(resolve, RECONNECT_MS)),
    shouldRetry: (event) => !(event instanceof CloseEvent && event.code === CREDENTIAL_ENDED),
  });
  const stops = [
    client.on("connected", () => listener.connected(true)),
    client.on("closed", () => listener.connected(false)),
    client.subscribe(
      { query, variables },
      {
        next: (result) => (result.errors ? listener.failed() : listener.changed()),
        error: listener.failed,
        // The server ends subscriptions when it stops.
        complete: () => setTimeout(() => subscribe(query, variables, listener, signal), RECONNECT_MS),
      },
    ),
  ];
  signal.addEventListener("abort", () => stops.forEach((stop) => void stop()));
}
