"""Writing a file so that nobody ever sees a part of it."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


@contextmanager
def atomic_write(path: Path, *, private: bool = False) -> Iterator[IO[bytes]]:
    """A temporary file beside `path`, which takes its place unless the block raises.

    A replaced file keeps its mode. A new or a `private` one is for its owner alone.
    """
    target = path.resolve()  # a dotfile is often a link into a repository
    with tempfile.NamedTemporaryFile(dir=target.parent, prefix=f".{target.name}.", delete=False) as temporary:
        try:
            yield temporary
            sync(temporary)
            if target.exists() and not private:
                os.fchmod(temporary.fileno(), target.stat().st_mode & 0o777)
            os.replace(temporary.name, target)
        finally:
            Path(temporary.name).unlink(missing_ok=True)


def sync(file: IO[bytes]) -> None:
    """A full disk shows here at the latest."""
    file.flush()
    os.fsync(file.fileno())
