import { useMutation, useQuery } from "@tanstack/react-query";
import { buildClientSchema, type GraphQLSchema, getIntrospectionQuery, type IntrospectionQuery } from "graphql";
import { Play } from "lucide-react";
import { useState } from "react";
import { answerTo, requestText } from "@/api/client";
import { JsonView } from "@/json/JsonView";
import { parseJson } from "@/json/parse";
import { Button } from "@/ui/Button";
import { Card } from "@/ui/Card";
import { Page } from "@/ui/Page";
import { Loaded, Notice } from "@/ui/states";
import { Editor } from "./Editor";
import { operationAt } from "./operations";
import { Reference } from "./Reference";

const EXAMPLE = `# Ctrl+Space completes, and Ctrl+Enter runs.
{
  toolCalls(first: 5) {
    nodes {
      createdAt
      user
      tool
      state
      sightings { vantage kind joinedBy }
      artifact { type digest }
    }
  }
}
`;

export function Component() {
  const schema = useQuery({
    queryKey: ["schema"],
    queryFn: async () => buildClientSchema(await requestText<IntrospectionQuery>(getIntrospectionQuery())),
    staleTime: Infinity,
  });
  return (
    <Page title="API explorer" summary="The public GraphQL API at /graphql, with your own role and workspace.">
      <Loaded query={schema}>{(loaded) => <Explorer schema={loaded} />}</Loaded>
    </Page>
  );
}

/** What is typed outlasts a visit to another page. It stays out of the URL and of storage, as it may be a key. */
const draft = { query: EXAMPLE, variables: "" };

function parseVariables() {
  try {
    return parseJson(draft.variables.trim() || "null");
  } catch (error) {
    throw new Error(`The variables are not JSON: ${(error as Error).message}`);
  }
}

function Explorer({ schema }: { schema: GraphQLSchema }) {
  const [initial] = useState({ ...draft });
  const [operationName, setOperationName] = useState(() => operationAt(draft.query, 0));
  const answer = useMutation({
    mutationFn: async () => answerTo({ query: draft.query, variables: parseVariables(), operationName }),
  });
  function edit(query: string, cursor: number) {
    draft.query = query;
    setOperationName(operationAt(query, cursor));
  }
  const run = (
    <Button
      variant="primary"
      title="Runs the operation at the cursor"
      disabled={answer.isPending}
      onClick={() => answer.mutate()}
    >
      <Play />
      Run {operationName}
    </Button>
  );
  return (
    <div className="split">
      <div className="stack">
        <Card title="Operation" actions={run}>
          <Editor schema={schema} initial={initial.query} onChange={edit} onRun={answer.mutate} />
          <textarea
            aria-label="Variables"
            placeholder="Variables, as JSON"
            className="code block w-full border-t px-4 py-2"
            spellCheck={false}
            defaultValue={initial.variables}
            onChange={(event) => {
              draft.variables = event.target.value;
            }}
          />
        </Card>
        {answer.error && <Notice tone="bad">{answer.error.message}</Notice>}
        {answer.data?.errors?.map(({ message, locations, path }, index) => (
          <Notice key={index} tone="bad">
            {locations?.map(({ line, column }) => `Line ${line}, column ${column}: `)}
            {message}
            {path && <span className="code"> ({path.join(".")})</span>}
          </Notice>
        ))}
        {answer.data?.data != null && (
          <Card title="Answer">
            <JsonView label="Answer" value={answer.data.data} />
          </Card>
        )}
      </div>
      <Reference schema={schema} />
    </div>
  );
}
