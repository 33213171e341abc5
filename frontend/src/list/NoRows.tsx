import { SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { useGraph } from "@/api/client";
import { graphql } from "@/api/graphql";
import { ConnectGuide } from "@/pages/connect/ConnectGuide";
import { Empty, Loaded } from "@/ui/states";
import type { List } from "./useList";

const AnyCallQuery = graphql("query AnyCall { toolCalls(first: 1) { nodes { id } } }");

/** Says why a list is empty: nothing is connected yet, the filters match nothing, or `children`. */
export function NoRows({ list, noun, children }: { list: List; noun: string; children?: ReactNode }) {
  const isFiltered =
    list.project || Object.keys(list.values).length > 0 || !("range" in list.range && list.range.range === "all");
  return (
    <Loaded query={useGraph(AnyCallQuery, {})}>
      {({ toolCalls }) =>
        toolCalls.nodes.length ? (
          <Empty icon={SearchX} title={isFiltered ? `No ${noun} match` : `No ${noun} yet`}>
            {isFiltered && <p>Try a longer time range, or fewer filters.</p>}
            {children}
          </Empty>
        ) : (
          <ConnectGuide title="No tool calls are recorded yet" />
        )
      }
    </Loaded>
  );
}
