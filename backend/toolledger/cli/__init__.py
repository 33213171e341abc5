"""The `toolledger` command. Each subcommand is a module here that exposes a click `command`."""

import sys

COMMANDS = {
    "serve": ("serve", "Run the server and its console."),
    "service": ("service", "Keep the server running across logins."),
    "open": ("open", "Sign in to the console with a one-time link."),
    "demo": ("demo", "Fill a workspace with a week of example traffic."),
    "connect": ("connect", "Point the installed clients at toolledger."),
    "disconnect": ("disconnect", "Undo `connect`."),
    "hook": ("hook", "Report one hook event from standard input; clients run this."),
    "mcp": ("mcp", "Record the calls to a local MCP server."),
    "token": ("token", "Create, list and revoke tokens."),
    "artifact": ("artifact", "Read a retained tool result."),
    "check-tools": ("check_tools", "Check tool schemas against Gemini's rules."),
    "import": ("import_", "Import a client's transcripts."),
    "calls": ("calls", "List or follow tool calls."),
    "blame": ("blame", "List the calls that changed a file, with their prompts."),
    "usage": ("usage", "Sum tokens and cost by day, model, user, project or client."),
    "export": ("export", "Write the ledger out as JSON lines or CSV."),
    "rescan": ("rescan", "Scan stored bodies again with today's rules."),
    "erase": ("erase", "Erase recorded data for good."),
    "purge": ("purge", "Clear erased data from the database's files."),
    "backup": ("backup", "Write the whole store to a file."),
    "restore": ("restore", "Load a backup into an empty store."),
    "checkpoint": ("checkpoint", "Print a signed note that covers the record so far."),
    "verify": ("verify", "Find any change to the record, or check an evidence file."),
    "evidence": ("evidence", "Write a conversation or some calls to a file that proves them."),
    "doctor": ("doctor", "Check the installation, the clients and the store."),
}
CLIENT_COMMANDS = (
    *("connect", "disconnect", "hook", "mcp", "artifact", "import", "calls", "blame", "usage", "export", "doctor"),
)
"""Those that work where only the client side is installed."""


def has_server() -> bool:
    from importlib.util import find_spec

    return find_spec("toolledger.server") is not None


def main() -> None:
    if sys.argv[1:2] == ["hook"]:
        # A client waits for this at each tool call, so nothing else is imported for it.
        from toolledger.cli import hook

        sys.exit(hook.main(sys.argv[2:]))

    from toolledger.cli.group import toolledger

    toolledger(prog_name="toolledger")
