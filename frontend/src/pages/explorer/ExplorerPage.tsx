import { useMutation, useQuery } from "@tanstack/react-query";
import { buildClientSchema, type GraphQLSchema, getIntrospectionQuery, type IntrospectionQuery } from "graphql";
import { Play } from "lucide-react";
import { useState } from "react";
import { requestText } from "@/api/client";
import { JsonView } from "@/json/JsonView";
import { parseJson } from "@/json/parse";
import { Button } from "@/ui/Button";
import { Card } from "@/ui/Card";
import { Page } from "@/ui/Page";
import { Loaded, Notice } from "@/ui/states";
import { Editor } from "./Editor";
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

/** What is typed stays out of the URL and of storage, as it may be a key to look up. */
function Explorer({ schema }: { schema: GraphQLSchema }) {
  const [query, setQuery] = useState(EXAMPLE);
  const [variables, setVariables] = useState("");
  const answer = useMutation({ mutationFn: async () => requestText(query, parseJson(variables.trim() || "null")) });
  const run = (
    <Button variant="primary" disabled={answer.isPending} onClick={() => answer.mutate()}>
      <Play />
      Run
    </Button>
  );
  return (
    <div className="split">
      <div className="stack">
        <Card title="Operation" actions={run}>
          <Editor schema={schema} initial={EXAMPLE} onChange={setQuery} onRun={answer.mutate} />
          <textarea
            aria-label="Variables"
            placeholder="Variables, as JSON"
            className="code block w-full border-t px-4 py-2"
            spellCheck={false}
            value={variables}
            onChange={(event) => setVariables(event.target.value)}
          />
        </Card>
        {answer.error && <Notice tone="bad">{answer.error.message}</Notice>}
        {answer.isSuccess && (
          <Card title="Answer">
            <JsonView label="Answer" value={answer.data} />
          </Card>
        )}
      </div>
      <Reference schema={schema} />
    </div>
  );
}
