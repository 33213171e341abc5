"""Whether, and with which credential, a client's requests to one provider go through the gateway."""

from typing import NamedTuple

from toolledger.common.jsondoc import Json
from toolledger.config.gateway import holds_version
from toolledger.laptop.connect.setup import Setup
from toolledger.laptop.spool.offer import fingerprint, start_of
from toolledger.wires.table import SEALED_TOKEN_PREFIX, SPLIT_TOKEN_PREFIX

_VERSIONS = ("/v1", "/v1beta")


class Route(NamedTuple):
    root: str
    version: str
    token: str
    token_is_key: bool
    """The user has no credential, so our token stands in and the gateway adds the provider's key.

    Otherwise the token goes in a header of its own, and the user's login or key passes through.
    """

    @property
    def base_url(self) -> str:
        return self.root + self.version

    def split(self) -> "Route":
        """For a client that drops its address after some sign-ins, and keeps its headers.

        The token's end goes in the address, so that whoever else gets the header gets no credential.
        """
        start = start_of(self.token)
        return self._replace(root=self.root + SPLIT_TOKEN_PREFIX + self.token.removeprefix(start), token=start)

    def sealed(self, sealed_token: str) -> "Route":
        """For a client that takes no header."""
        return self._replace(root=self.root + SEALED_TOKEN_PREFIX + sealed_token, token=start_of(self.token))


def route(setup: Setup, provider: str, version: str, current_url: Json, *, has_login: bool) -> Route | None:
    """None where the client must stay as it is. `version` ends the client's base URL; empty if the client adds it."""
    upstream = setup.server.offer.providers[provider]
    if current_url:
        url = str(current_url).rstrip("/")
        if url.startswith(setup.url + "/") or url == setup.url:
            setup.routed_providers.append(provider)
            return None
        same = _version_that_reaches(url, provider, version, upstream.address)
        if same is None:
            setup.notes.append(
                f"Requests on the {provider} wire go to an address of your own, so they stay off the gateway, which "
                f"would send your key elsewhere. To record them, set that address as `[providers.{provider}] base_url` "
                "in the server's config, and connect again."
            )
            return None
        version = same
    elif has_login and not upstream.is_usual:
        setup.notes.append(
            f"The server sends the {provider} wire to an address that its operator has set, not to the provider's "
            "own. Your key or login goes there too; `--no-gateway` keeps it from that."
        )
    setup.routed_providers.append(provider)
    return Route(setup.url, version, setup.token, upstream.has_key and not has_login)


def _version_that_reaches(url: str, provider: str, version: str, address: str) -> str | None:
    """What must follow the gateway's root for requests to end up exactly where they go now, if anything can."""
    if not version:
        return "" if any(fingerprint(url + ending) == address for ending in ("", *_VERSIONS)) else None
    if fingerprint(url) == address:
        return version if holds_version(provider, url) else None
    return next((v for v in _VERSIONS if url.endswith(v) and fingerprint(url.removesuffix(v)) == address), None)


def provider_of(api: Json) -> str | None:
    """The gateway's provider for a client's name of an API or an SDK package."""
    name = str(api)
    if any(host in name for host in ("vertex", "bedrock", "azure", "codex")):
        return None
    wires = {"anthropic": "anthropic", "google": "gemini", "openai": "openai"}
    return next((provider for word, provider in wires.items() if word in name), None)


def version_of(provider: str) -> str:
    return "/v1beta" if provider == "gemini" else "/v1"
