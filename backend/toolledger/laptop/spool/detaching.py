"""Work that a hook leaves to another process, so that the agent need not wait for it."""

import os
import sys


def start_detached(module: str, *arguments: str) -> None:
    """A client waits until its pipes are closed, and may end the hook's process group."""
    quiet = [(os.POSIX_SPAWN_OPEN, descriptor, os.devnull, os.O_RDWR, 0) for descriptor in range(3)]
    command = [sys.executable, "-P", "-m", module, *arguments]
    os.posix_spawn(sys.executable, command, os.environ, file_actions=quiet, setpgroup=0)
