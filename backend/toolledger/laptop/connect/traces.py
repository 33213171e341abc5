"""Telling that a client is installed."""

import shutil
from collections.abc import Mapping
from pathlib import Path


def first_trace(environ: Mapping[str, str], programs: tuple[str, ...], *folders: Path) -> str | None:
    """One of its programs on PATH, or one of its folders. An empty folder is only what `disconnect` left."""
    on_path = (shutil.which(program, path=environ.get("PATH", "")) for program in programs)
    in_use = (str(folder) for folder in folders if any(path.is_file() for path in folder.rglob("*")))
    return next(filter(None, on_path), None) or next(in_use, None)
