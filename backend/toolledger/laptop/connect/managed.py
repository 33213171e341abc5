"""The system-wide settings that a project cannot switch off. They name no person: a hook finds its user's own token."""

from pathlib import Path

import msgspec

from toolledger.laptop.connect import MANAGED_PLANNERS
from toolledger.laptop.connect.changes import Change, Record, contents_of, read_record, redo, system_record_file, undo
from toolledger.laptop.connect.draft import Draft
from toolledger.laptop.connect.files import Files, save, under
from toolledger.laptop.hook.launcher import SYSTEM_LAUNCHER, system_launcher
from toolledger.laptop.spool.connection import SYSTEM_HOME

_SERVER_FILE = Path(SYSTEM_HOME, "server.url")


def managed_url() -> str | None:
    """The server that this machine's users are to sign in to."""
    try:
        return _SERVER_FILE.read_text().strip()
    except OSError:
        return None


def managed_record(client: str, root: Path) -> Record | None:
    return read_record(under(root, system_record_file(client)), client)


def managing(client: str, root: Path) -> tuple[Draft, Change]:
    old, files = managed_record(client, root) or Record(), Files(root)
    undone, kept = undo(old, files)
    draft = Draft(client=client, hook_program=str(SYSTEM_LAUNCHER), files=files, former_edits=undone)
    MANAGED_PLANNERS[client](draft)
    record = redo(old, draft)
    return draft, Change.between(
        draft, kept, contents_of(files) | {system_record_file(client): msgspec.json.encode(record)}
    )


def save_managed(changes: list[Change], root: Path, program: str, url: str | None) -> None:
    """`program` is the full path of `toolledger` on the machines that get these files."""
    contents: dict[Path, bytes | None] = {SYSTEM_LAUNCHER: system_launcher(program)}
    contents |= {_SERVER_FILE: f"{url}\n".encode()} if url else {}
    for change in changes:
        contents |= change.contents
    save(((under(root, path), content) for path, content in contents.items()), shared=True)


def unmanaging(client: str, record: Record, root: Path) -> Change:
    files = Files(root)
    undone, kept = undo(record, files)
    contents = contents_of(files) | {system_record_file(client): None}
    if not any(managed_record(other, root) for other in MANAGED_PLANNERS if other != client):
        contents |= {SYSTEM_LAUNCHER: None, _SERVER_FILE: None}
    return Change(removed=undone, added=[], kept=kept, contents=contents)


def save_unmanaged(change: Change, root: Path) -> None:
    save(((under(root, path), content) for path, content in change.contents.items()), shared=True)
