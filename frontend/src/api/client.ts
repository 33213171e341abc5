import { print } from "@0no-co/graphql.web";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { TadaDocumentNode } from "gql.tada";
import { parseJson } from "@/json/parse";

export class ApiError extends Error {
  readonly status: number;

  constructor(message: string, status: number) {
    super(message);
    this.status = status;
  }
}

type Answer = { errors?: { message: string }[]; error?: string };

/** The JSON that one of the server's routes answers with. Any failure is an error that names its cause. */
export async function fetchJson<Body>(path: string, init?: RequestInit): Promise<Body> {
  const response = await fetch(path, init).catch((cause) => {
    throw init?.signal?.aborted ? cause : new ApiError("The server does not answer. Is toolledger running?", 0);
  });
  // Asked for again without a credential, the page is the server's sign-in form, which leads back here.
  if (response.status === 401) location.reload();
  const isJson = response.headers.get("content-type")?.includes("json");
  const body = (isJson ? parseJson(await response.text()) : {}) as Answer;
  const problem = body.errors?.[0]?.message ?? body.error;
  if (problem || !response.ok) {
    throw new ApiError(problem ?? `The server answered with status ${response.status}.`, response.status);
  }
  return body as Body;
}

/** The data of an operation that is known only as text. */
export async function requestText<Data>(query: string, variables?: unknown, signal?: AbortSignal): Promise<Data> {
  const answer = await fetchJson<{ data: Data }>("/graphql", {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ query, variables }),
    signal,
  });
  return answer.data;
}

export const request = <Data, Variables>(
  document: TadaDocumentNode<Data, Variables>,
  variables: NoInfer<Variables>,
  signal?: AbortSignal,
) => requestText<Data>(print(document), variables, signal);

export function useGraph<Data, Variables>(
  document: TadaDocumentNode<Data, Variables>,
  variables: NoInfer<Variables>,
  { keepOld, ...options }: { staleTime?: number; enabled?: boolean; keepOld?: boolean } = {},
) {
  return useQuery({
    ...options,
    placeholderData: keepOld ? keepPreviousData : undefined,
    queryKey: [print(document), variables],
    queryFn: ({ signal }) => request(document, variables, signal),
  });
}
