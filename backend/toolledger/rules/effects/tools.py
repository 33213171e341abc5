"""What each client's own tools mean. Names are in lower case, since clients differ in little else."""

import shlex
from enum import StrEnum

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import array, member, string
from toolledger.common.sightings import Tool
from toolledger.rules.effects.patches import patched_file


class Action(StrEnum):
    SHELL = "shell"
    KEYS = "keys"  # types into a command that is still running
    SCRIPT = "script"  # code that calls other tools
    READ = "read"
    SEARCH = "search"  # in what files hold
    WRITE = "write"
    EDIT = "edit"
    PATCH = "patch"
    DELETE = "delete"
    MAKE_FOLDER = "make_folder"
    FETCH = "fetch"
    NONE = "none"  # it opens no file and contacts no host of the model's choosing


_NAMES = {
    Action.SHELL: "bash powershell shell shell_command local_shell exec_command run_shell_command run_in_terminal"
    " run_terminal_cmd container.exec monitor",
    Action.KEYS: "write_stdin write_bash write_powershell send_to_terminal",
    Action.SCRIPT: "exec codemode js_repl workflow",
    Action.READ: "read read_file view view_image notebookread read_many_files",
    Action.SEARCH: "grep rg grep_search grep_files search_file_content",
    Action.WRITE: "write write_file create create_file",
    Action.EDIT: "edit multiedit notebookedit replace strreplace str_replace search_replace edit_file editnotebook"
    " replace_string_in_file multi_replace_string_in_file insert_edit_into_file edit_notebook_file insert",
    Action.PATCH: "apply_patch applypatch patch",
    Action.DELETE: "delete delete_file",
    Action.MAKE_FOLDER: "create_directory",
    Action.FETCH: "webfetch web_fetch fetch_webpage",
    Action.NONE: "glob ls find list list_dir list_directory file_search semantic_search codebase_search lsp"
    " websearch web_search google_web_search codesearch toolsearch tool_search"
    " todowrite todoread write_todos update_plan manage_todo_list update_topic report_intent"
    " taskcreate taskupdate tasklist taskget taskoutput taskstop bashoutput killshell killbash read_bash wait"
    " enterplanmode exitplanmode exit_plan_mode enter_plan_mode askuserquestion ask_user question request_user_input"
    " skill activate_skill slashcommand get_terminal_output get_errors readlints"
    # A sub-agent's calls are recorded on their own.
    " task agent invoke_agent runsubagent spawn_agent wait_agent close_agent send_input send_message"
    " read_agent write_agent stop_bash list_bash read_powershell stop_powershell fetch_copilot_cli_documentation"
    " sendmessage listagents list_agents teamcreate teamdelete structuredoutput schedulewakeup croncreate cronlist",
}
_ACTIONS = {name: action for action, names in _NAMES.items() for name in names.split()}
_EDITORS = ("str_replace_editor", "str_replace_based_edit_tool")
"""One tool, whose `command` is the name of another."""

FILE_KEYS = ("file_path", "filePath", "notebook_path", "absolute_path", "target_file", "target_notebook")
PATH_KEYS = (*FILE_KEYS, "path")
FOLDER_KEYS = ("workdir", "working_directory", "cwd", "dir_path", "dirPath", "directory")
_OLD_KEYS = ("old_string", "oldString", "oldText", "old_str")
_NEW_KEYS = ("new_string", "newString", "newText", "new_str", "new_source", "newCode", "code_edit", "code")
_CONTENT_KEYS = ("content", "contents", "file_text")


def tools_that(*actions: Action) -> frozenset[str]:
    return frozenset(name for name, action in _ACTIONS.items() if action in actions)


def action_of(tool: Tool) -> Action | None:
    """None for an MCP tool, and for any other that is not in the table."""
    if tool.server is not None or tool.server_is_unknown:
        return None
    name = tool.name.lower()
    return _ACTIONS.get(string(tool.input, "command") or "" if name in _EDITORS else name)


def command_line(tool: Tool) -> str | None:
    """What a shell tool was told to run, or to type."""
    return command_in(tool.input) if action_of(tool) in (Action.SHELL, Action.KEYS) else None


def command_in(input: Json) -> str | None:
    if type(input) is str:
        return input or None
    input = member(input, "action") or input
    if line := string(input, "command", "cmd", "chars", "input"):
        return line
    match [word for word in array(input, "command", "cmd") if type(word) is str]:
        case [shell, "-c" | "-lc", script] if shell.endswith("sh"):
            return script
        case words:
            return shlex.join(words) or None


def file_path(tool: Tool) -> str | None:
    """The file that a builtin tool read or changed; for a patch, the first."""
    action = action_of(tool)
    if action in (Action.READ, Action.WRITE, Action.EDIT):
        return string(tool.input, *PATH_KEYS)
    return patched_file(tool.input) if action is Action.PATCH else None


def content_in(input: Json) -> str | None:
    """The whole file that a tool is to write. It may be empty."""
    return next((text for key in _CONTENT_KEYS if type(text := member(input, key)) is str), None)


def edits_in(input: Json) -> list[Json]:
    return array(input, "edits", "replacements") or [input]


def old_and_new(edit: Json) -> tuple[str, str]:
    return string(edit, *_OLD_KEYS) or "", string(edit, *_NEW_KEYS) or ""
