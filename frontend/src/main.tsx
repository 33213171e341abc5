import { CSPProvider } from "@base-ui/react/csp-provider";
import { QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { createBrowserRouter, RouterProvider } from "react-router";
import { ApiError } from "./api/client";
import { BASENAME } from "./lib/workspace";
import { routes } from "./routes";
import "./styles.css";

const RETRIES = 2;
const isPassing = (error: Error) => error instanceof ApiError && [0, 503].includes(error.status);

// The server is often on loopback, where the browser's idea of being offline means nothing.
const client = new QueryClient({
  defaultOptions: {
    queries: { networkMode: "always", retry: (failures, error) => failures < RETRIES && isPassing(error) },
    mutations: { networkMode: "always" },
  },
});

createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <CSPProvider disableStyleElements>
      <QueryClientProvider client={client}>
        <RouterProvider router={createBrowserRouter(routes, { basename: BASENAME })} />
      </QueryClientProvider>
    </CSPProvider>
  </StrictMode>,
);
