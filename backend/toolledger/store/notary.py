"""What the journal keeps outside the database: the signing key, other keys to trust, and the latest checkpoints."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from toolledger.common.atomic_files import atomic_write
from toolledger.common.errors import BadInput
from toolledger.common.locations import locked, make_data_dir, open_private
from toolledger.common.signed_notes import Checkpoint, PrivateKey, PublicKey
from toolledger.store import embedded

KEY_NAME = "toolledger"
KEY_VARIABLE = "TOOLLEDGER_JOURNAL_KEY"
KEY_FILE = "journal.key"
TRUSTED_FILE = "journal.trusted"
_LATEST = ".checkpoint"


@dataclass(frozen=True, slots=True)
class Notary:
    key: PrivateKey
    data_dir: Path | None = None
    """Without one, nothing is kept."""
    store: str = ""
    """Tells apart the databases that one data directory has been used with."""
    knows_all_keys: bool = False
    """No other node signs with a key of its own: the database is this machine's, or the nodes were given one key."""

    @classmethod
    def temporary(cls) -> "Notary":
        return cls(PrivateKey.of(KEY_NAME))

    @classmethod
    def of(cls, data_dir: Path, database_url: str) -> "Notary":
        make_data_dir(data_dir)
        given = os.environ.get(KEY_VARIABLE)
        key = PrivateKey.parse(given, KEY_VARIABLE) if given else _own_key(data_dir)
        parts, is_embedded = urlsplit(database_url), database_url.startswith(embedded.URL_START)
        store = "embedded" if is_embedded else quote(parts.netloc.rpartition("@")[2] + parts.path, safe="")
        return cls(key, data_dir, store, is_embedded or bool(given))

    def trusted_keys(self) -> set[PublicKey]:
        keys = {self.key.public}
        if self.data_dir and (file := self.data_dir / TRUSTED_FILE).exists():
            try:
                keys.update(map(PublicKey.parse, file.read_text(errors="replace").split()))
            except BadInput as error:
                raise BadInput(f"{file} holds something else than keys: {error}") from None
        return keys

    def trust(self, keys: Iterable[PublicKey]) -> None:
        if self.data_dir and (new := set(keys) - self.trusted_keys()):
            with open_private(self.data_dir / TRUSTED_FILE) as file:
                file.writelines(f"\n{key}\n" for key in new)

    def kept_workspaces(self) -> list[str]:
        return [unquote(file.stem) for file in self._folder.glob(f"*{_LATEST}")] if self.data_dir else []

    def kept(self, workspace: str) -> str | None:
        """The latest checkpoint that was signed here."""
        file = self.file_of(workspace) if self.data_dir else None
        return file.read_text("utf-8", "replace") if file and file.exists() else None

    def keep(self, workspace: str, note: str) -> None:
        """Unless a later one of the same journal is kept already, as processes may come out of turn."""
        if not self.data_dir:
            return
        for folder in (self._folder.parent, self._folder):
            folder.mkdir(mode=0o700, exist_ok=True)
        with locked(self._folder / ".lock"):
            old, new = Checkpoint.in_note(self.kept(workspace) or ""), Checkpoint.in_note(note)
            if not (old and new and old.origin == new.origin and old.size >= new.size):
                with atomic_write(self.file_of(workspace)) as file:
                    file.write(note.encode())

    def set_aside(self, workspace: str) -> None:
        """For a checkpoint that the database no longer extends. It stays, as proof of what was there."""
        if old := Checkpoint.in_note(self.kept(workspace) or ""):
            file = self.file_of(workspace)
            file.replace(file.with_suffix(f".{old.size}-{old.root.hex()[:8]}.former"))

    def file_of(self, workspace: str) -> Path:
        return self._folder / (quote(workspace, safe="") + _LATEST)

    @property
    def _folder(self) -> Path:
        assert self.data_dir
        return self.data_dir / "checkpoints" / self.store


def _own_key(data_dir: Path) -> PrivateKey:
    path = data_dir / KEY_FILE
    if not path.exists():
        with locked(data_dir / f".{KEY_FILE}.lock"):
            if not path.exists():
                with atomic_write(path, private=True) as file:
                    file.write(f"{PrivateKey.of(KEY_NAME).as_text()}\n".encode())
    try:
        return PrivateKey.parse(path.read_text(errors="replace"), str(path))
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
