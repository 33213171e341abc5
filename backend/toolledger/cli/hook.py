"""`toolledger hook CLIENT`. An agent waits for it twice a tool call, so it runs before click is imported."""

import sys

from toolledger.laptop.hook.answering import answer_safely, well_formed
from toolledger.laptop.hook.entry import not_recorded, read_input

USAGE = """\
Usage: toolledger hook CLIENT [--event NAME]

  Report one hook payload from standard input, and print {} or the client's deny or ask.
  While the server is away the report waits on disk, sealed, and the last rules apply.
  `toolledger connect` sets this up.

Options:
  --event NAME  The hook's name, for payloads that lack one.
"""


def main(argv: list[str]) -> int:
    """`argv` follows the word `hook`. The status is never 2, which clients take as a deny."""
    if "--help" in argv:
        sys.stdout.write(USAGE)
        return 0
    if not well_formed(argv):
        sys.stderr.write(USAGE)
        return 1
    try:
        answer = answer_safely(argv, read_input())
    except OSError as error:
        answer = not_recorded(error)
    sys.stdout.buffer.write(answer + b"\n")
    return 0
