"""Settings that `connect` never edits, but which can override its own: a project's, and an organisation's."""

import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from toolledger.common.errors import BadInput
from toolledger.laptop.connect.files import SettingsFile
from toolledger.laptop.connect.setup import Setup

Layers = Sequence[SettingsFile]
"""The first that holds a setting decides it."""


def system_directory(linux: str, macos: str) -> Path:
    return Path("/Library/Application Support", macos) if sys.platform == "darwin" else Path("/etc", linux)


def readable(paths: Iterable[Path]) -> list[SettingsFile]:
    """A missing or damaged file sets nothing."""
    files = []
    for path in paths:
        with suppress(BadInput, OSError):
            if path.is_file():
                files.append(SettingsFile(path))
    return files


def deciding(layers: Layers, *path: str) -> SettingsFile | None:
    return next((file for file in layers if file.get(*path) is not None), None)


def switched(layers: Layers, *path: str, to: object) -> str | None:
    """Names the setting and its file, if that is the value in force."""
    file = deciding(layers, *path)
    return named(file, *path) if file and file.get(*path) == to else None


def named(file: SettingsFile, *path: str) -> str:
    return f"`{'.'.join(path)}` in {file.path}"


def is_on(variable: object) -> bool:
    return str(variable).strip().lower() in ("1", "true", "yes", "on")


def up_to_repository(folder: Path) -> list[Path]:
    """The folder and its parents, as far as the root of the repository that it is in."""
    folders = [folder, *folder.parents]
    with suppress(OSError, StopIteration):
        return folders[: next(depth for depth, parent in enumerate(folders, 1) if (parent / ".git").exists())]
    return [folder]


def find_overrides(
    setup: Setup, override_in: Callable[[Path | None], str | None], projects: Iterable[str] = ()
) -> None:
    """Note what undoes the present vantage point: everywhere (None), in this folder, or in the client's projects."""
    effect = "keeps requests off the gateway" if setup.vantage == "gateway" else "switches the hooks off"
    if cause := override_in(None) or override_in(Path.cwd()):
        setup.ask_user(f"{cause} {effect}. Change that, or ask whoever manages it.")
    others = {override_in(Path(project)) for project in projects} - {cause}
    setup.gaps[setup.vantage] = [f"{other} {effect} there" for other in sorted(filter(None, others))]
