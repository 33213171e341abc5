"""Commands that a page shows, in the form in which they run from the reader's terminal."""

import shlex
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from toolledger.web.handlers import Request
from toolledger.web.services import Services

INSTALLER_PATH = "/install.sh"
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True, slots=True)
class Terminal:
    url: str
    """The server's address, as the reader reaches it."""
    data_dir: Path | None = None
    """Only for a reader on the server's own machine."""

    @classmethod
    def of_reader(cls, services: Services, request: Request) -> "Terminal":
        if urlsplit(services.public_url).hostname not in _THIS_MACHINE:
            return cls(services.public_url)
        url = f"{request.scope['scheme']}://{request.headers.get('host', '')}"
        peer, _ = request.scope.get("client") or ("", 0)
        is_local = peer in _THIS_MACHINE and urlsplit(url).hostname in _THIS_MACHINE
        return cls(url, services.data_dir if is_local else None)

    @property
    def program(self) -> str:
        """In full where that is known: a checkout's program is not on PATH."""
        if self.data_dir is None:
            return "toolledger"
        script = Path(sysconfig.get_path("scripts"), "toolledger")
        return shlex.join([str(script)] if script.exists() else [sys.executable, "-m", "toolledger"])

    @property
    def install_command(self) -> str:
        return f"curl -fsS {shlex.quote(self.url + INSTALLER_PATH)} | sh"

    def command(self, *arguments: str) -> str:
        return f"{self.program} {shlex.join(arguments)}"

    @property
    def data_dir_option(self) -> list[str]:
        return ["--data-dir", str(self.data_dir)] if self.data_dir else []
