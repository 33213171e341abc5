"""The clients whose history is imported. A file is the first one's whose reader recognises a record of it."""

from toolledger.laptop.transcripts import claude_code, codex, copilot, gemini_cli, opencode, pi

HISTORIES = (
    copilot.HISTORY,
    gemini_cli.HISTORY,
    opencode.HISTORY,
    pi.HISTORY,
    claude_code.HISTORY,
    codex.HISTORY,
)
