"""A unit of the user's own systemd."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

from platformdirs.unix import Unix

from toolledger.common.errors import BadInput
from toolledger.server.service.launch import DATA_DIR_VARIABLE, STOP_SECONDS, Launch, order

UNIT = "toolledger.service"
_SYSTEMCTL = ("systemctl", "--user")
_TEMPLATE = """\
# Written by `toolledger service install`.
[Unit]
Description=toolledger, a ledger of AI agents' tool calls

[Service]
# The colon keeps systemd from reading variables in the command.
ExecStart={command}
{environment}
Restart=always
RestartSec=5
# The server ends its workers and PostgreSQL itself, in order.
KillMode=mixed
TimeoutStopSec={stop_seconds}
# Standard output has a sign-in link, which does not belong in a log.
StandardOutput=null
StandardError=journal

[Install]
WantedBy=default.target
"""


def file() -> Path:
    return Unix().user_config_path / "systemd" / "user" / UNIT


def definition(launch: Launch) -> bytes:
    program, *arguments = launch.command
    command = " ".join(map(_quoted, [f":{program}", *arguments]))
    environment = "\n".join(f"Environment={_quoted(f'{name}={value}')}" for name, value in launch.environment.items())
    return _TEMPLATE.format(command=command, environment=environment, stop_seconds=STOP_SECONDS).encode()


def _quoted(text: str) -> str:
    """systemd reads JSON's escapes, and takes % for a specifier."""
    return json.dumps(text, ensure_ascii=False).replace("%", "%%")


def data_dir_in(definition: bytes) -> Path:
    if not (found := re.search(f'(?m)^Environment="{DATA_DIR_VARIABLE}=(.*)"$', definition.decode())):
        raise ValueError("it names no data directory")
    return Path(json.loads(f'"{found[1]}"').replace("%%", "%"))


def check() -> None:
    order(*_SYSTEMCTL, "show-environment")


def start() -> list[str]:
    order(*_SYSTEMCTL, "daemon-reload")
    order(*_SYSTEMCTL, "enable", UNIT)
    order(*_SYSTEMCTL, "restart", UNIT)
    try:
        order("loginctl", "--no-ask-password", "enable-linger", str(os.getuid()))
    except BadInput:
        return [f"It stops when you log out, until you run `sudo loginctl enable-linger {os.getuid()}`."]
    return []


def stop() -> None:
    order(*_SYSTEMCTL, "disable", "--now", UNIT)


def is_running() -> bool:
    with suppress(BadInput):
        return order(*_SYSTEMCTL, "is-active", UNIT).strip() == "active"
    return False


def log_command(data_dir: Path) -> str:
    return f"journalctl --user --unit {UNIT}"
