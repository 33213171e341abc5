"""Finding transcripts on disk, and opening them."""

import gzip
import os
import stat
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from io import BufferedIOBase, BytesIO
from pathlib import Path
from typing import NamedTuple

from toolledger.common import jsondoc, zstd
from toolledger.common.errors import BadInput
from toolledger.common.jsonfields import member, string_at
from toolledger.laptop.transcripts.entries import MAX_LINE_BYTES

UNREADABLE = (OSError, EOFError, zlib.error, zstd.ZstdError)
NO_TRANSCRIPT = "not a transcript of Claude Code, Codex, Gemini CLI or Pi"
_ENDINGS = (".jsonl", ".jsonl.zst", ".jsonl.gz")
_SAVED_RESULTS = "tool-results"
"""Claude Code's folder for large results, which may be files of any kind."""
_SIDE_RECORDS = ".jsonl.record"
"""Claude Code's notes on its own model requests, such as a compaction."""

OnFault = Callable[[Path, str], None]


class Transcript(NamedTuple):
    modified: float
    path: Path
    size: int
    changed: float = 0
    """When its content or its attributes last did. No program can set this time."""
    inode: int | None = None
    """None for a pipe or a device."""

    @property
    def version(self) -> str | None:
        """Differs after any change. A database has none, as its newest part is in another file."""
        return (
            None
            if self.inode is None or self.is_database
            else f"{self.inode} {self.size} {self.modified} {self.changed}"
        )

    @property
    def is_database(self) -> bool:
        return _is_database(self.path)

    def unpacked(self, file: BufferedIOBase) -> BufferedIOBase:
        if self.path.suffix == ".zst":
            return zstd.ZstdFile(file)
        if _is_single_document(self.path):
            return _as_lines(file)
        return gzip.GzipFile(fileobj=file) if self.path.suffix == ".gz" else file

    def started_by(self) -> dict[str, str]:
        """Claude Code's sub-agents by the call that started each, as the notes beside their transcripts give them."""
        agents = {}
        for note in (self.path.parent / self.path.name.partition(".")[0] / "subagents").glob("agent-*.meta.json"):
            with suppress(OSError, BadInput):  # the call's result usually names the sub-agent too
                if call_id := string_at(jsondoc.loads(note.read_bytes()), "toolUseId"):
                    agents[call_id] = note.name.removeprefix("agent-").removesuffix(".meta.json")
        return agents


def _is_single_document(path: Path) -> bool:
    return path.suffix == ".json" and (path.name.startswith("rollout-") or path.match("chats/session-*.json"))


def _is_database(path: Path) -> bool:
    return path.suffix == ".db" and path.name.startswith("opencode")


def _as_lines(file: BufferedIOBase) -> BufferedIOBase:
    """The first Codex and Gemini CLI kept a session as one document, with the head and items that are now lines."""
    if len(data := file.read(MAX_LINE_BYTES + 1)) > MAX_LINE_BYTES:
        raise BadInput(f"the document is over the limit of {MAX_LINE_BYTES / 2**20:g} MiB")
    document = jsondoc.loads(data)
    if member(document, "projectHash"):
        return BytesIO(jsondoc.dumps(document))
    if not isinstance(items := member(document, "items"), list):
        raise BadInput(NO_TRANSCRIPT)
    return BytesIO(b"\n".join(map(jsondoc.dumps, [document.get("session"), *items])))


def usual_places(home: Path, environment: Mapping[str, str]) -> list[Path]:
    claude, settings = environment.get("CLAUDE_CONFIG_DIR"), environment.get("XDG_CONFIG_HOME") or home / ".config"
    claude_homes = [Path(claude).expanduser()] if claude else [home / ".claude", Path(settings, "claude")]
    codex_home = Path(environment.get("CODEX_HOME") or home / ".codex").expanduser()
    gemini_home = Path(environment.get("GEMINI_CLI_HOME") or home).expanduser() / ".gemini"
    pi_home = Path(environment.get("PI_CODING_AGENT_DIR") or home / ".pi/agent").expanduser()
    opencode_data = Path(environment.get("XDG_DATA_HOME") or home / ".local/share", "opencode")
    return [
        *(folder / "projects" for folder in claude_homes),
        codex_home / "sessions",
        codex_home / "archived_sessions",
        *gemini_home.glob("tmp/*/chats"),
        pi_home / "sessions",
        *opencode_data.glob("opencode*.db"),
    ]


def find(places: Iterable[Path], on_fault: OnFault) -> list[Transcript]:
    """The named files, and the transcripts anywhere below the named folders: each once, newest first."""
    found = {}
    for place in filter(os.path.lexists, places):
        is_folder = os.path.isdir(place)
        for path in _below(place, on_fault) if is_folder else [place]:
            try:
                status = path.stat()
            except OSError as error:
                on_fault(path, f"cannot be read: {error.strerror}")
                continue
            if is_folder and not stat.S_ISREG(status.st_mode):
                on_fault(path, "not a regular file")
            else:
                inode = status.st_ino if stat.S_ISREG(status.st_mode) else None
                transcript = Transcript(status.st_mtime, path, status.st_size, status.st_ctime, inode)
                found[status.st_dev, status.st_ino] = transcript
    return sorted(found.values(), reverse=True)


def _below(top: Path, on_fault: OnFault) -> Iterator[Path]:
    """Links are followed, and each folder is gone through once."""

    def on_error(error: OSError) -> None:
        on_fault(Path(error.filename), f"cannot be read: {error.strerror}")

    visited = set()
    for folder, inner, names in os.walk(top, onerror=on_error, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:
            inner.clear()
            continue
        visited.add(real)
        inner[:] = sorted(set(inner) - {_SAVED_RESULTS})
        for path in (Path(folder, name) for name in sorted(names) if not name.startswith("._")):  # macOS's attributes
            if (
                path.name.endswith(_ENDINGS)
                or _is_single_document(path)
                or _is_database(path)
                or not os.path.exists(path)
            ):
                yield path
            elif ".jsonl" in path.name and not path.name.endswith(_SIDE_RECORDS):
                on_fault(path, "not read, as its name does not end like a transcript's; name the file to import it")
