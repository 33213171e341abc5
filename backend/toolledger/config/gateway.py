"""Where the gateway sends requests."""

import re
from typing import Annotated, Literal
from urllib.parse import urlsplit

from msgspec import Meta

from toolledger.common.settings import Section

_VERSION = re.compile(r"v\d+(?:(?:alpha|beta)\d*)?")


def holds_version(provider: str, base_url: str) -> bool:
    """Whether the URL has the API's version in it. OpenAI's look-alikes put it anywhere, as in /v1beta/openai."""
    segments = urlsplit(base_url).path.strip("/").split("/")
    return any(map(_VERSION.fullmatch, segments if provider == "openai" else segments[-1:]))


class Provider(Section):
    base_url: Annotated[str, Meta(pattern=r"^https?://[^/?#\s]+[^?#\s]*$")] | None = None
    """The root, to which a request's path is appended, less its version if this has one."""
    api_key_env: str | None = None
    timeout_seconds: Annotated[float, Meta(gt=0)] = 3600
    """How long the provider may stay silent. A response that keeps coming has no limit."""


class Vertex(Provider, frozen=True):
    project: str | None = None
    location: Annotated[str, Meta(pattern="^[a-z0-9-]+$")] = "global"
    credentials_file: str | None = None
    default_credentials: bool = False
    """Let Google's library look for credentials: in gcloud's files, and then at the cloud's metadata server."""


class Providers(Section):
    anthropic: Provider = Provider()
    openai: Provider = Provider()
    gemini: Provider = Provider()
    vertex: Vertex = Vertex()

    def key_variable(self, name: str) -> str:
        provider: Provider = getattr(self, name)
        return provider.api_key_env or f"{name.upper()}_API_KEY"


class Route(Section):
    """Sends Messages requests for the models that match a glob pattern to a provider."""

    model: str
    provider: Literal["anthropic", "gemini", "vertex"]
    upstream_model: str | None = None
