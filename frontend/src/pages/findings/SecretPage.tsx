import { useParams, useSearchParams } from "react-router";
import { useGraph } from "@/api/client";
import { graphql, type ResultOf } from "@/api/graphql";
import { formatCount } from "@/lib/format";
import { ZONE } from "@/lib/time";
import { href } from "@/lib/url";
import { Pager } from "@/list/Pager";
import { CARD, Card, Fact, Facts } from "@/ui/Card";
import { type Column, DataTable } from "@/ui/DataTable";
import { Link } from "@/ui/Link";
import { Page } from "@/ui/Page";
import { Found, Notice } from "@/ui/states";
import { Identifier } from "@/values/Identifier";
import { VANTAGES } from "@/values/labels";
import { Time } from "@/values/Time";
import { PlaceFields, ReachBadge, Where } from "./place";

const SecretQuery = graphql(
  `query Secret($fingerprint: String!, $after: String) {
    secret(fingerprint: $fingerprint) {
      fingerprint rule lastSeenAt
      spread { users count countIsCapped firstSeenAt reachedProvider explanation }
      places(after: $after) { 
        nodes { ...PlaceFields subjects call { prompt { id excerpt } } request { prompt conversationId } }
        pageInfo { hasNextPage endCursor }
      }
    }
  }`,
  [PlaceFields],
);

type Place = NonNullable<ResultOf<typeof SecretQuery>["secret"]>["places"]["nodes"][number];

function Prompt({ call, request, stepId, stepConversationId }: Place) {
  const conversationId = call?.conversationId ?? request?.conversationId ?? stepConversationId;
  return (
    conversationId && (
      <Link to={href(`/conversations/${conversationId}`, { step: call?.id ?? stepId })} className="link">
        {call?.prompt?.excerpt ?? request?.prompt ?? "Open the conversation"}
      </Link>
    )
  );
}

const COLUMNS: Column<Place>[] = [
  { header: "Time", width: 9.25, hideBelow: "sm", cell: (place) => <Time at={place.createdAt} /> },
  { header: "Where", width: 13, cell: (place) => <Where place={place} /> },
  { header: "Seen at", width: 6, hideBelow: "md", cell: (place) => VANTAGES[place.vantage] },
  { header: "User", width: 7, cell: (place) => place.user },
  { header: "After the prompt", hideBelow: "sm", cell: (place) => <Prompt {...place} /> },
];

const PARENT = { label: "Findings", to: "/findings" };

export function Component() {
  const variables = { fingerprint: useParams().fingerprint ?? "", after: useSearchParams()[0].get("after") };
  return (
    <Found query={useGraph(SecretQuery, variables)} pick={(data) => data.secret} noun="Secret" parent={PARENT}>
      {({ fingerprint, rule, lastSeenAt, spread, places }) => (
        <Page
          title={rule}
          parent={PARENT}
          badges={spread && <ReachBadge {...spread} />}
          summary={`One secret, known here only by its fingerprint. Times are in ${ZONE}.`}
        >
          {spread && <Notice tone={spread.reachedProvider ? "bad" : "warn"}>{spread.explanation}</Notice>}
          <div className={CARD}>
            <Facts className="md:grid-cols-5">
              <Fact label="Fingerprint">
                <Identifier what="fingerprint" value={fingerprint} />
              </Fact>
              <Fact label="Places">
                {spread && `${spread.countIsCapped ? "More than " : ""}${formatCount(spread.count)}`}
              </Fact>
              <Fact label="Users">{spread?.users.join(", ")}</Fact>
              <Fact label="First seen">{spread && <Time at={spread.firstSeenAt} />}</Fact>
              <Fact label="Last seen">
                <Time at={lastSeenAt} />
              </Fact>
            </Facts>
          </div>
          <Card title="Where it occurred">
            <DataTable label="Places" columns={COLUMNS} rows={places.nodes} />
            <Pager rows={places.nodes.length} pageInfo={places.pageInfo} />
          </Card>
        </Page>
      )}
    </Found>
  );
}
