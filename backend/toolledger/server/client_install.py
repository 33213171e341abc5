"""`/install.sh`: the client side, made from this server's own files so that the two always match."""

import base64
import hashlib
import io
import re
import shlex
import zipfile
from collections.abc import Iterator
from functools import cache
from importlib import metadata, resources
from pathlib import Path

from litestar import MediaType, Response, get
from litestar.params import FromPath

import toolledger
from toolledger.common.errors import NotFound
from toolledger.web.feature import Feature
from toolledger.web.handlers import InjectedServices, Request
from toolledger.web.services import Services
from toolledger.web.terminal import INSTALLER_PATH, Terminal

PACKAGES = ("cli", "common", "config", "laptop", "rules", "sdk", "wires")
LIBRARIES = (
    *("backports-zstd", "cachetools", "click", "google-re2", "jsonschema", "msgspec", "platformdirs"),
    *("pynacl", "python-dotenv", "referencing", "rich", "tomlkit", "tree-sitter", "tree-sitter-bash", "websockets"),
)
"""Those that the client's commands import. pyproject.toml gives their versions."""

_OURS = metadata.distribution("toolledger")
_RELEASE = f"toolledger-{_OURS.version}"
WHEEL_NAME = f"{_RELEASE}-py3-none-any.whl"
_HEADERS = {"cache-control": "no-store", "x-content-type-options": "nosniff"}


def feature(_: Services) -> Feature:
    return Feature(handlers=[installer, wheel])


@get(INSTALLER_PATH)
async def installer(request: Request, services: InjectedServices) -> Response[str]:
    url = Terminal.of_reader(services, request).url
    script = (resources.files(__package__) / "install.sh").read_text()
    filled = script.replace("@WHEEL@", WHEEL_NAME).replace("@SERVER@", shlex.quote(url))
    return Response(filled, media_type=MediaType.TEXT, headers=_HEADERS)


@get("/client/{name:str}", sync_to_thread=True)
def wheel(name: FromPath[str]) -> Response[bytes]:
    if name != WHEEL_NAME:
        raise NotFound(f"this server's client is /client/{WHEEL_NAME}")
    return Response(client_wheel(), media_type="application/zip", headers=_HEADERS)


@cache
def client_wheel() -> bytes:
    files, record = dict(_sources()) | dict(_metadata()), f"{_RELEASE}.dist-info/RECORD"
    lines = [f"{name},sha256={_digest(content)},{len(content)}\n" for name, content in files.items()]
    files[record] = "".join([*lines, f"{record},,\n"]).encode()
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)  # it has no time, so every node gives the same bytes
            entry.external_attr = 0o100644 << 16
            writer.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return archive.getvalue()


def _sources() -> Iterator[tuple[str, bytes]]:
    root = Path(toolledger.__file__).parent
    for path in sorted([*root.glob("*.py"), *(path for name in PACKAGES for path in (root / name).rglob("*"))]):
        if path.is_file() and path.parent.name != "__pycache__" and not path.name.startswith("."):
            yield str(path.relative_to(root.parent)), path.read_bytes()


def _metadata() -> Iterator[tuple[str, bytes]]:
    needs = [need for need in _OURS.requires or () if re.split(r"[^\w-]", need.replace(".", "-"))[0] in LIBRARIES]
    texts = {
        "METADATA": [
            *("Metadata-Version: 2.1", "Name: toolledger", f"Version: {_OURS.version}"),
            f"Requires-Python: {_OURS.metadata['Requires-Python']}",
            *(f"Requires-Dist: {need}" for need in needs),
        ],
        "WHEEL": ["Wheel-Version: 1.0", "Generator: toolledger", "Root-Is-Purelib: true", "Tag: py3-none-any"],
        "entry_points.txt": ["[console_scripts]", *(f"{point.name} = {point.value}" for point in _OURS.entry_points)],
    }
    for name, lines in texts.items():
        yield f"{_RELEASE}.dist-info/{name}", "".join(f"{line}\n" for line in lines).encode()


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
