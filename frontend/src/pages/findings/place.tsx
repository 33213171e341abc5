import { graphql, type ResultOf } from "@/api/graphql";
import { href } from "@/lib/url";
import { Badge } from "@/ui/Badge";
import { Link } from "@/ui/Link";
import { ToolName } from "@/values/call";
import { VANTAGES } from "@/values/labels";
import { FindingFields } from "./FindingList";

export const PlaceFields = graphql(
  `fragment PlaceFields on Finding {
    ...FindingFields
    createdAt user vantage requestId stepId stepConversationId
    call { id tool server conversationId }
  }`,
  [FindingFields],
);

export type Place = ResultOf<typeof PlaceFields>;

export function placeLink({ call, requestId, stepId, stepConversationId }: Place) {
  if (call) return `/tool-calls/${call.id}`;
  if (requestId) return `/requests/${requestId}`;
  return stepConversationId && href(`/conversations/${stepConversationId}`, { step: stepId });
}

/** Which body of which call, request or conversation a finding is in. */
export function Where({ place }: { place: Place & { subjects?: string[] } }) {
  const to = placeLink(place);
  const text = place.call ? <ToolName {...place.call} /> : place.requestId ? VANTAGES[place.vantage] : "Conversation";
  return (
    <>
      {to ? (
        <Link to={to} className="link underline decoration-accent/40">
          {text}
        </Link>
      ) : (
        text
      )}
      <span className="text-muted"> {place.subjects?.join(" and ") ?? place.subject}</span>
    </>
  );
}

export function ReachBadge({ reachedProvider, explanation }: { reachedProvider: boolean; explanation: string }) {
  return (
    <Badge tone={reachedProvider ? "bad" : "warn"} hint={explanation}>
      {reachedProvider ? "Reached a provider" : "May have reached a provider"}
    </Badge>
  );
}
