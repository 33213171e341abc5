"""A program's version, as it gives it."""

import re
from typing import Annotated

from msgspec import Meta

from toolledger.common.jsondoc import Json

_VERSION = r"[0-9][0-9A-Za-z.+-]{0,39}"
_ALONE = re.compile(_VERSION)
_IN_USER_AGENT = re.compile(rf"[^/]{{1,100}}/v?({_VERSION})(?:[ /]|\Z)")

Version = Annotated[str, Meta(pattern=rf"\A{_VERSION}\Z")]


def as_version(value: Json) -> str | None:
    return value if isinstance(value, str) and _ALONE.fullmatch(value) else None


def version_in(user_agent: str) -> str | None:
    return found[1] if (found := _IN_USER_AGENT.match(user_agent)) else None
