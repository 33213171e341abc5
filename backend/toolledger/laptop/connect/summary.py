"""A change in words. Only what we write is shown, never the user's own values, which may be secret."""

import json
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from toolledger.common.jsondoc import Json
from toolledger.common.principal import TOKEN_HEADER
from toolledger.laptop.connect.changes import Change
from toolledger.laptop.connect.files import Action, Edit
from toolledger.laptop.connect.formats import WHOLE_FILE
from toolledger.laptop.connect.hook_entries import command_of
from toolledger.wires.table import SEALED_TOKEN_PREFIX

_TOKEN = re.compile(rf"eyJ[\w-]+\.[\w-]+\.[\w-]+|(?<={SEALED_TOKEN_PREFIX})[\w=-]{{64,}}")


def summary(change: Change) -> Iterator[str]:
    marked = [("-", edit) for edit in change.removed] + [("+", edit) for edit in change.added]
    for file, edits in groupby(sorted(marked, key=lambda pair: pair[1].file), key=lambda pair: pair[1].file):
        yield _short(file)
        yield from (f"  {mark} {_described(edit)}" for mark, edit in edits)
    for edit in change.kept:
        yield f"Left as you have changed it: {'.'.join(edit.path)} in {_short(edit.file)}"


def _short(file: str) -> str:
    path = Path(file)
    return f"~/{path.relative_to(Path.home())}" if path.is_relative_to(Path.home()) else file


def _described(edit: Edit) -> str:
    if edit.path == (WHOLE_FILE,):
        return "a script that runs `toolledger hook`"
    value: Json = edit.value
    if edit.action is Action.APPEND:
        value = command_of(value[0])
    elif isinstance(value, str) and (start := value.find(TOKEN_HEADER)) > 0:
        value = "... " + value[start:]
    spelled = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return f"{'.'.join(edit.path)}: {_TOKEN.sub('<token>', spelled)}"
