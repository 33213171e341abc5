import { print } from "@0no-co/graphql.web";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { TadaDocumentNode } from "gql.tada";
import { parseJson } from "@/json/parse";
import { apiUrl, signInAgain } from "@/lib/workspace";

export class ApiError extends Error {
  readonly status: number;

  constructor(message: string, status: number) {
    super(message);
    this.status = status;
  }
}

type Problem = { message: string; locations?: { line: number; column: number }[]; path?: (string | number)[] };
export type Answer = { data?: unknown; errors?: Problem[]; error?: string };

/** Asks in this tab's workspace, and reads the answer. One that needs a new sign-in leaves the page instead. */
async function ask<Body>(path: string, init: RequestInit | undefined, read: (response: Response) => Promise<Body>) {
  try {
    const response = await fetch(apiUrl(path), init);
    if (response.status !== 401) return await read(response);
  } catch (cause) {
    throw cause instanceof TypeError ? new ApiError("The server does not answer. Is toolledger running?", 0) : cause;
  }
  signInAgain();
  return new Promise<never>(() => {});
}

async function readAnswer(response: Response): Promise<Answer> {
  const isJson = response.headers.get("content-type")?.includes("json");
  return isJson ? (parseJson(await response.text()) as Answer) : {};
}

async function readSuccess(response: Response): Promise<Answer> {
  const body = await readAnswer(response);
  const problem = body.errors?.[0]?.message ?? body.error;
  if (problem || !response.ok) {
    throw new ApiError(problem ?? `The server answered with status ${response.status}.`, response.status);
  }
  return body;
}

/** The JSON that one of the server's routes answers with. Any failure is an error that names its cause. */
export const fetchJson = <Body>(path: string, init?: RequestInit) => ask(path, init, readSuccess) as Promise<Body>;

export const fetchFile = (path: string, init?: RequestInit) =>
  ask(path, init, async (response) => {
    if (!response.ok) await readSuccess(response);
    return response.blob().catch(() => {
      throw new ApiError("The file broke off before its end. The server's log may say why.", 0);
    });
  });

type Operation = { query: string; variables?: unknown; operationName?: string };

const posting = (operation: Operation, signal?: AbortSignal) => ({
  method: "POST",
  headers: { "content-type": "application/json" },
  body: JSON.stringify(operation),
  signal,
});

/** The whole answer to an operation, with all its errors and whatever data it has beside them. */
export const answerTo = (operation: Operation) =>
  ask("/graphql", posting(operation), async (response) => {
    const answer = await readAnswer(response.clone());
    return answer.errors ? answer : readSuccess(response);
  });

/** The data of an operation that is known only as text. */
export const requestText = async <Data>(query: string, variables?: unknown, signal?: AbortSignal) =>
  (await fetchJson<{ data: Data }>("/graphql", posting({ query, variables }, signal))).data;

export const request = <Data, Variables>(
  document: TadaDocumentNode<Data, Variables>,
  variables: NoInfer<Variables>,
  signal?: AbortSignal,
) => requestText<Data>(print(document), variables, signal);

export function useGraph<Data, Variables>(
  document: TadaDocumentNode<Data, Variables>,
  variables: NoInfer<Variables>,
  {
    keepOld,
    ...options
  }: {
    staleTime?: number;
    enabled?: boolean;
    keepOld?: boolean;
    refetchInterval?: number;
    refetchOnWindowFocus?: "always";
  } = {},
) {
  return useQuery({
    ...options,
    placeholderData: keepOld ? keepPreviousData : undefined,
    queryKey: [print(document), variables],
    queryFn: ({ signal }) => request(document, variables, signal),
  });
}
