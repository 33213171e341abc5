import { Fragment, useMemo } from "react";
import { useGraph } from "@/api/client";
import { graphql } from "@/api/graphql";
import { head } from "@/lib/format";
import { href } from "@/lib/url";
import { holdSearch } from "@/list/held";
import { titleOf } from "@/pages/conversations/list";
import { Link } from "@/ui/Link";
import { Notice } from "@/ui/states";

const TITLE_LENGTH = 50;

const SaidInQuery = graphql(`
  query SaidIn($search: String!) {
    conversations(filter: { search: $search }, first: 3) {
      nodes { id title sessionId }
      pageInfo { hasNextPage }
    }
  }
`);

/** The search box leads to the calls, and what was sought may be in a prompt or a reply. */
export function SaidIn({ search }: { search: string }) {
  const found = useGraph(SaidInQuery, { search }).data?.conversations;
  const all = useMemo(() => href("/conversations", holdSearch(search)), [search]);
  if (!found?.nodes.length) return null;
  return (
    <Notice>
      Found in the prompts or replies of{" "}
      {found.nodes.map((conversation, index) => (
        <Fragment key={conversation.id}>
          {index > 0 && " · "}
          <Link to={`/conversations/${conversation.id}`}>{head(titleOf(conversation), TITLE_LENGTH)}</Link>
        </Fragment>
      ))}
      {found.pageInfo.hasNextPage && (
        <>
          {" and "}
          <Link to={all}>more conversations</Link>
        </>
      )}
    </Notice>
  );
}
