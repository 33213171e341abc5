"""The whole of one `connect` or `disconnect`, worked out in memory, and the record that lets it be undone."""

import os
import shutil
import sysconfig
from dataclasses import dataclass
from pathlib import Path

import msgspec

from toolledger.common.errors import BadInput
from toolledger.config.added_servers import added_server_file
from toolledger.laptop.connect import PLANNERS, plan
from toolledger.laptop.connect.draft import Draft
from toolledger.laptop.connect.files import Action, Applied, Edit, Files, SettingsFile, save, under
from toolledger.laptop.connect.server import Server
from toolledger.laptop.connect.setup import Setup
from toolledger.laptop.hook.launcher import install_launcher, launcher_file
from toolledger.laptop.spool.connection import SYSTEM_HOME, Connection, connection_file, home
from toolledger.laptop.spool.offer import start_of

Contents = dict[Path, bytes | None]


class Record(msgspec.Struct, frozen=True):
    """What `connect` did to one client."""

    gateway: bool = False
    tap: bool = False
    applied: tuple[Applied, ...] = ()
    new_files: tuple[str, ...] = ()
    server_files: tuple[str, ...] = ()
    """In a local server's data directory; other clients may rely on them too."""
    trusted_commands: dict[str, str] = {}
    has_launcher: bool = False
    """Otherwise an earlier release wrote its hooks, which run `toolledger` itself."""


@dataclass(frozen=True, slots=True)
class Change:
    removed: list[Edit]
    added: list[Edit]
    kept: list[Edit]
    """Ours, but the user has altered them since."""
    contents: Contents

    @classmethod
    def between(cls, draft: Draft, kept: list[Edit], contents: Contents) -> "Change":
        """From the draft's former edits to its present ones."""
        removed = [edit for edit in draft.former_edits if edit not in draft.edits]
        return cls(removed, [edit for edit in draft.edits if edit not in draft.former_edits], kept, contents)

    def save(self, server: Server | None = None) -> None:
        secrets = [start_of(server.connection.token), server.offer.sealed_token] if server else []
        if server:
            install_launcher(own_program())
        save(self.contents.items(), *(secret.encode() for secret in secrets if secret))


def _record_file(client: str) -> Path:
    return Path(home(), "clients", f"{client}.json")


def is_connected(client: str) -> bool:
    return _record_file(client).exists()


def record_of(client: str) -> Record | None:
    return read_record(_record_file(client), client)


def system_record_file(client: str) -> Path:
    return Path(SYSTEM_HOME, "clients", f"{client}.json")


def is_managed(client: str, root: Path = Path("/")) -> bool:
    try:
        record, files = read_record(under(root, system_record_file(client)), client), Files(root)
        return bool(record and all(files[Path(step.edit.file)].holds(step.edit) for step in record.applied))
    except (BadInput, OSError):
        return False


def read_record(path: Path, client: str) -> Record | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Record) if path.exists() else None
    except msgspec.DecodeError:
        raise BadInput(
            f"{path} is damaged: remove it, and take toolledger out of {client}'s settings by hand"
        ) from None


def clients_here() -> dict[str, str]:
    """Those that are installed or connected, each with the path that shows it."""
    traces = {name: planner.trace(os.environ) for name, planner in PLANNERS.items()}
    return {name: trace or str(_record_file(name)) for name, trace in traces.items() if trace or record_of(name)}


def connecting(client: str, server: Server, *, gateway: bool, tap: bool, launcher: bool = True) -> tuple[Setup, Change]:
    """Plan from the files as they would be had the client never been connected, so that a second run is a first."""
    old, files = record_of(client) or Record(), Files()
    undone, kept = undo(old, files)
    hook_program = str(launcher_file()) if launcher else own_program()
    setup = Setup(
        client=client,
        server=server,
        gateway=gateway,
        tap=tap,
        program=own_program(),
        hook_program=hook_program,
        environ=_own_environment(server.connection),
        is_managed=is_managed(client),
        files=files,
        former_edits=undone,
        trusted_commands=dict(old.trusted_commands),
    )
    plan(setup)
    done = redo(old, setup)
    servers: Contents = {}
    if server.data_dir:
        servers = {added_server_file(server.data_dir, name): url.encode() for name, url in setup.added_servers.items()}
    server_files = tuple(map(str, servers))
    record = Record(gateway, tap, done.applied, done.new_files, server_files, setup.trusted_commands, launcher)
    own = {
        _record_file(client): msgspec.json.encode(record),
        Path(connection_file()): server.encoded(),
    }
    return setup, Change.between(setup, kept, own | _unused_server_files(client, old) | servers | contents_of(files))


def redo(old: Record, draft: Draft) -> Record:
    """Make the draft's edits, in files from which the old ones have been undone."""
    files, undone = draft.files, draft.former_edits
    new_files = sorted({edit.file for edit in draft.edits if not files[Path(edit.file)].exists})
    applied: list[Applied] = []
    for name in dict.fromkeys(edit.file for edit in draft.edits):
        file, edits = files[Path(name)], [edit for edit in draft.edits if edit.file == name]
        if edits == [edit for edit in undone if edit.file == name]:
            file.reset()  # doing them again could move them past what the user has added since
            applied += [step for step in old.applied if step.edit in edits]
        else:
            applied += map(file.apply, edits)
    return Record(applied=tuple(applied), new_files=tuple(new_files))


def disconnecting(client: str, record: Record) -> Change:
    """Needs no server. The connection stays, as waiting reports and `mcp wrap` still use it."""
    files = Files()
    undone, kept = undo(record, files)
    contents = contents_of(files) | _unused_server_files(client, record) | {_record_file(client): None}
    return Change(removed=undone, added=[], kept=kept, contents=contents)


def undo(record: Record, files: Files) -> tuple[list[Edit], list[Edit]]:
    undone: list[Edit] = []
    kept: list[Edit] = []
    for step in reversed(record.applied):
        file = files[Path(step.edit.file)]
        if step.edit.action is Action.REQUIRE and len(file.get()) > 1:
            continue
        if file.holds(step.edit):
            file.undo(step)
            undone.insert(0, step.edit)
        elif file.get(*step.edit.path) not in (None, [], step.previous):
            kept.insert(0, step.edit)
    for name in record.new_files:
        file = files[Path(name)]
        file.exists = file.text.strip() not in ("", "{}")
    return undone, kept


def contents_of(files: Files) -> Contents:
    def content(file: SettingsFile) -> bytes | None:
        return file.encoded() if file.exists else None

    return {path: content(file) for path, file in files.items() if file.changed}


def _unused_server_files(client: str, record: Record) -> Contents:
    others = filter(None, (record_of(other) for other in PLANNERS if other != client))
    used = {name for other in others for name in other.server_files}
    return {Path(name): None for name in record.server_files if name not in used}


def _own_environment(connection: Connection) -> dict[str, str]:
    """Inside a connected client's shell, the variables that we gave it would pass for the user's own."""
    connections = filter(None, [connection, Connection.load()])
    ours = [text for known in connections for text in (start_of(known.token), known.url)]
    return {name: value for name, value in os.environ.items() if not any(text in value for text in ours)}


def own_program() -> str:
    places = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    if found := shutil.which("toolledger", path=places):
        return os.path.abspath(found)
    raise BadInput("cannot find the `toolledger` program for hooks to run: put it on PATH")
