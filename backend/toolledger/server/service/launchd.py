"""A launch agent of macOS. It runs from its user's login to their logout."""

import os
import plistlib
import shlex
import time
from contextlib import suppress
from pathlib import Path

from toolledger.common.errors import BadInput
from toolledger.server.service.launch import DATA_DIR_VARIABLE, STOP_SECONDS, Launch, order

LABEL = "local.toolledger"
_LOG_FILE = "service.log"
_DOMAIN = f"gui/{os.getuid()}"


def file() -> Path:
    return Path.home() / "Library" / "LaunchAgents" / f"{LABEL}.plist"


def definition(launch: Launch) -> bytes:
    """Standard output is not kept: it has a sign-in link."""
    return plistlib.dumps(
        {
            "Label": LABEL,
            "ProgramArguments": launch.command,
            "EnvironmentVariables": launch.environment,
            "RunAtLoad": True,
            "KeepAlive": True,
            "ProcessType": "Interactive",  # agents wait for it, so it must not be throttled
            "ExitTimeOut": STOP_SECONDS,
            "StandardErrorPath": str(launch.data_dir / _LOG_FILE),
        }
    )


def data_dir_in(definition: bytes) -> Path:
    return Path(plistlib.loads(definition)["EnvironmentVariables"][DATA_DIR_VARIABLE])


def check() -> None:
    order("launchctl", "print", _DOMAIN)


def start() -> list[str]:
    stop()
    order("launchctl", "enable", f"{_DOMAIN}/{LABEL}")
    order("launchctl", "bootstrap", _DOMAIN, str(file()))
    return ["It runs while you are logged in, and starts again at each login."]


def stop() -> None:
    """`bootout` may return, or fail, while the server is still ending."""
    with suppress(BadInput):
        order("launchctl", "bootout", f"{_DOMAIN}/{LABEL}")
    deadline = time.monotonic() + STOP_SECONDS + 10
    while _description() is not None:
        if time.monotonic() > deadline:
            raise BadInput(f"launchd did not stop {LABEL}")
        time.sleep(0.2)


def is_running() -> bool:
    return "state = running" in (_description() or "")


def _description() -> str | None:
    with suppress(BadInput):
        return order("launchctl", "print", f"{_DOMAIN}/{LABEL}")
    return None


def log_command(data_dir: Path) -> str:
    return shlex.join(["tail", str(data_dir / _LOG_FILE)])
