import { useParams } from "react-router";
import { useGraph } from "@/api/client";
import { graphql } from "@/api/graphql";
import { Legend } from "@/charts/series";
import { ConversationCounts, ConversationFrame, FrameFields } from "@/pages/conversations/ConversationFrame";
import { Jumps, TwoWayPager, usePosition } from "@/pages/conversations/position";
import { Card } from "@/ui/Card";
import { Found } from "@/ui/states";
import { IDLE_MS } from "./scale";
import { SPAN_KINDS, SpanFields, Waterfall } from "./Waterfall";

const TraceQuery = graphql(
  `query Trace($id: ID!, $first: Int!, $after: String, $before: String, $around: ID) {
    conversation(id: $id) {
      ...FrameFields
      opening: spans(first: 1) { nodes { id } }
      spans(first: $first, after: $after, before: $before, around: $around) { nodes { ...SpanFields } pageInfo { hasNextPage } }
    }
  }`,
  [FrameFields, SpanFields],
);

const SPANS_A_PAGE = 200;
const PARENT = { label: "Traces", to: "/traces" };
const LEGEND = [SPAN_KINDS.MODEL, SPAN_KINDS.TOOL, { label: "Decision or other event", tone: "neutral" }] as const;

export function Component() {
  const position = usePosition("span");
  const query = useGraph(TraceQuery, { id: useParams().id ?? "", first: SPANS_A_PAGE, ...position });
  return (
    <Found query={query} pick={(data) => data.conversation} noun="Trace" parent={PARENT}>
      {({ spans, opening, ...conversation }) => (
        <ConversationFrame
          conversation={conversation}
          parent={PARENT}
          other={{ label: "Conversation", to: "/conversations" }}
        >
          <ConversationCounts conversation={conversation} path={PARENT.to} />
          <Card
            title="Waterfall"
            detail={`pauses over ${IDLE_MS / 1000} s are folded`}
            actions={
              <>
                <Legend series={LEGEND} />
                <Jumps anchor="span" page={spans} opening={opening} />
              </>
            }
          >
            <Waterfall spans={spans.nodes} linked={position.around} />
            <TwoWayPager noun="span" page={spans} opening={opening} />
          </Card>
        </ConversationFrame>
      )}
    </Found>
  );
}
