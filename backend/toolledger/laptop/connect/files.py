"""Settings files in memory: edits that can be undone after the user has made others, and saving them together."""

import os
from codecs import BOM_UTF8
from collections.abc import Iterable
from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path

from msgspec import Struct

from toolledger.common.atomic_files import atomic_write, sync
from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json
from toolledger.laptop.connect.formats import format_of
from toolledger.laptop.connect.jsonc import Keys


class Action(StrEnum):
    SET = "set"
    PREPEND = "prepend"
    APPEND = "append"
    REQUIRE = "require"  # like SET, for what the rest of the file needs; it is taken back only as the last thing there


class Edit(Struct, frozen=True):
    file: str
    path: tuple[str, ...]
    value: Json
    """The items to add, where the action adds to an array."""
    action: Action = Action.SET
    vantage: str = "hooks"
    """Which of hooks, gateway and tap it serves."""

    @property
    def adds_items(self) -> bool:
        return self.action in (Action.PREPEND, Action.APPEND)


class Applied(Struct, frozen=True):
    edit: Edit
    depth: int
    """How many keys of the path were there before."""
    previous: Json = None


def under(root: Path, path: Path) -> Path:
    return root / path.relative_to("/")


class SettingsFile:
    def __init__(self, path: Path, root: Path | None = None) -> None:
        """With a `root`, the file is read from under that folder, and keeps the name that it will have."""
        self.path, self._format = path, format_of(path)
        path = under(root, path) if root else path
        try:
            self._saved = path.read_bytes() if path.exists() else None
            text = (self._saved or b"").decode("utf-8-sig")
            self._crlf = 0 < text.count("\n") == text.count("\r\n")
            self._become(text.replace("\r\n", "\n") if self._crlf else text)
        except (OSError, ValueError, RecursionError) as error:
            raise BadInput(f"cannot read {path}: {error}. Nothing was changed.") from None
        if not isinstance(self._value, dict):
            raise BadInput(f"{path} must hold an object. Nothing was changed.")
        self._saved_text = self.text
        self.exists = self._saved is not None

    @property
    def changed(self) -> bool:
        return self.text != self._saved_text or self.exists != (self._saved is not None)

    def get(self, *path: str) -> Json:
        depth, value = self._descend(path)
        return value if depth == len(path) else None

    def table(self, *path: str) -> dict[str, dict[str, Json]]:
        """The members at `path` that are objects themselves."""
        value = self.get(*path)
        return {key: item for key, item in value.items() if isinstance(item, dict)} if isinstance(value, dict) else {}

    def apply(self, edit: Edit) -> Applied:
        path, (depth, found) = edit.path, self._descend(edit.path)
        self.exists = True
        if depth < len(path):
            self._require(found, dict, path[:depth])
            nested = edit.value
            for key in reversed(path[depth + 1 :]):
                nested = {key: nested}
            self._become(self._format.add(self.text, path[: depth + 1], nested))
        elif not edit.adds_items:
            self._become(self._format.replace(self.text, path, edit.value))
            return Applied(edit, depth, found)
        else:
            self._require(found, list, path)
            for index, item in enumerate(edit.value, 0 if edit.action is Action.PREPEND else len(found)):
                self._become(self._format.add(self.text, (*path, index), item))
        return Applied(edit, depth)

    def holds(self, edit: Edit) -> bool:
        return self._index_of(edit) is not None if edit.adds_items else self.get(*edit.path) == edit.value

    def undo(self, applied: Applied) -> None:
        """Take back an edit that the file still holds, and the containers made for it that are empty again."""
        edit, path = applied.edit, applied.edit.path
        if edit.adds_items:
            first = self._index_of(edit) or 0
            for index in reversed(range(first, first + len(edit.value))):
                self._remove((*path, index))
        elif applied.depth == len(path):
            self._become(self._format.replace(self.text, path, applied.previous))
        else:
            self._remove(path)
        for depth in range(len(path), applied.depth, -1):
            if self.get(*path[:depth]) in ({}, []):
                self._remove(path[:depth])

    def reset(self) -> None:
        self._become(self._saved_text)
        self.exists = self._saved is not None

    def encoded(self) -> bytes:
        mark = BOM_UTF8 if (self._saved or b"").startswith(BOM_UTF8) else b""
        return mark + (self.text.replace("\n", "\r\n") if self._crlf else self.text).encode(errors="backslashreplace")

    def _become(self, text: str) -> None:
        self.text, self._value = text, self._format.parse(text)

    def _remove(self, path: Keys) -> None:
        self._become(self._format.remove(self.text, path))

    def _descend(self, path: tuple[str, ...]) -> tuple[int, Json]:
        value = self._value
        for depth, key in enumerate(path):
            if not isinstance(value, dict) or key not in value:
                return depth, value
            value = value[key]
        return len(path), value

    def _index_of(self, edit: Edit) -> int | None:
        items, count = self.get(*edit.path), len(edit.value)
        places = range(len(items)) if isinstance(items, list) else ()
        return next((index for index in places if items[index : index + count] == edit.value), None)

    def _require(self, value: Json, kind: type, path: tuple[str, ...]) -> None:
        if not isinstance(value, kind):
            wanted = "an object" if kind is dict else "an array"
            raise BadInput(f"{'.'.join(path)} in {self.path} must be {wanted}. Nothing was changed.")


class Files(dict[Path, SettingsFile]):
    """Reads each file when it is first asked for."""

    def __init__(self, root: Path | None = None) -> None:
        self._root = root

    def __missing__(self, path: Path) -> SettingsFile:
        return self.setdefault(path, SettingsFile(path, self._root))


def save(contents: Iterable[tuple[Path, bytes | None]], *secrets: bytes, shared: bool = False) -> None:
    """Replace or, for None, remove files: all are written before any takes effect.

    A new file, and one that holds a secret, is for its owner alone. A new `shared` one is for all to read.
    """
    removed = []
    with ExitStack() as drafts:
        for path, content in reversed(list(contents)):  # the last one written is the first to take effect
            if content is None:
                removed.append(path.resolve())
                continue
            try:
                _make_folder(path.resolve().parent, shared=shared)
                draft = drafts.enter_context(atomic_write(path, private=any(secret in content for secret in secrets)))
                if shared:
                    os.fchmod(draft.fileno(), 0o755 if content.startswith(b"#!") else 0o644)
                draft.write(content)
                sync(draft)
            except OSError as error:
                raise BadInput(f"cannot write {path}: {error.strerror}. Nothing was changed.") from None
    for path in reversed(removed):
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise BadInput(f"cannot remove {path}: {error.strerror}") from None


def _make_folder(folder: Path, *, shared: bool) -> None:
    missing = [each for each in (folder, *folder.parents) if not each.exists()]
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for each in missing if shared else ():
        each.chmod(0o755)
