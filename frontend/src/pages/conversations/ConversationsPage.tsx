import { ListPage } from "@/list/ListPage";
import { SearchCoverage } from "@/list/SearchCoverage";
import { useList } from "@/list/useList";
import { COLUMNS, CONVERSATION_CONTROLS, type ConversationFilter, ConversationTable, titleColumn } from "./list";

const { lastActivity, fileChanges, toolCalls, executed, artifacts, errors, tokens, cost } = COLUMNS;
const SHOWN = [
  lastActivity,
  titleColumn("/conversations", "Conversation"),
  fileChanges,
  toolCalls,
  executed,
  artifacts,
  errors,
  tokens,
  cost,
];

export function Component() {
  const list = useList<ConversationFilter>(CONVERSATION_CONTROLS);
  return (
    <ListPage
      title="Conversations"
      summary="Each session's prompts, replies and tool steps."
      list={list}
      exportAs="conversations"
    >
      {list.values.search && <SearchCoverage />}
      <ConversationTable label="Conversations" list={list} columns={SHOWN} sort="LAST_ACTIVITY" />
    </ListPage>
  );
}
