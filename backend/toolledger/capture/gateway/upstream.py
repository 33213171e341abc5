"""Where a request goes, and with which headers and credential."""

from fnmatch import fnmatchcase
from functools import lru_cache
from urllib.parse import quote

from msgspec import Struct

from toolledger.capture.credentials import Credentials, client_credentials, is_our_token, server_secret
from toolledger.capture.gateway.google import GoogleLogin
from toolledger.capture.gateway.model_request import ModelRequest
from toolledger.capture.gateway.tokens import split_key
from toolledger.capture.outgoing import Headers, UpstreamRequest, forwarded_headers
from toolledger.common import jsondoc
from toolledger.common.errors import NotFound, Unauthenticated
from toolledger.common.offload import offload
from toolledger.common.principal import TOKEN_HEADER
from toolledger.config.gateway import Provider, Route, holds_version
from toolledger.web.exchange import Exchange
from toolledger.web.proxies import proxy_for
from toolledger.web.services import Services
from toolledger.wires.table import Action, Endpoint
from toolledger.wires.translation import Translation, Translator

_CHATGPT_ROOT = "https://chatgpt.com/backend-api/codex"
_holds_version = lru_cache(64)(holds_version)


class _ProviderDefaults(Struct, frozen=True):
    root: str
    key_header: str
    key_prefix: str = ""


PROVIDER_DEFAULTS = {
    "anthropic": _ProviderDefaults("https://api.anthropic.com", "x-api-key"),
    "openai": _ProviderDefaults("https://api.openai.com", "authorization", "Bearer "),
    "gemini": _ProviderDefaults("https://generativelanguage.googleapis.com", "x-goog-api-key"),
    "vertex": _ProviderDefaults("https://aiplatform.googleapis.com", "x-goog-api-key"),
}


class ProviderRequest(UpstreamRequest, kw_only=True):
    provider: str
    model: str | None = None
    translation: Translation | None = None
    is_rewritten: bool = False

    def set_target(self, target: str) -> None:
        """A target begins with the API's version. That is left out if the root has a version of its own."""
        self.target = "/" + target[1:].partition("/")[2] if _holds_version(self.provider, self.root) else target


class Upstreams:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._google = GoogleLogin(services.config.providers.vertex)
        self._translator = Translator()
        self._proxy_for = lru_cache(64)(proxy_for)

    def route_of(self, request: ModelRequest) -> Route | None:
        if request.endpoint.provider != "anthropic" or request.model is None:
            return None
        return next((route for route in self._services.config.routes if fnmatchcase(request.model, route.model)), None)

    async def direct(self, exchange: Exchange, endpoint: Endpoint, body: bytes) -> ProviderRequest:
        """Address the request, unchanged, to the provider whose wire it uses."""
        query, url_key = split_key(exchange)
        given = {"x-goog-api-key": url_key} | exchange.headers if url_key else exchange.headers
        # A client has credentials of its own only if it sent our token in our own header.
        own = client_credentials(self._services.auth, given) if given.get(TOKEN_HEADER) else {}
        if endpoint.action is Action.OTHER and not own:
            raise NotFound(
                "the gateway spends the server's provider key only on generating, counting, embedding and listing "
                f"models; for this path, send your own key, and the toolledger token as {TOKEN_HEADER}"
            )
        headers = forwarded_headers(exchange)
        target = exchange.scope["raw_path"].decode("latin-1") + (f"?{query}" if query else "")
        outgoing = await self._to(endpoint.provider, endpoint.location, headers, own)
        outgoing.method, outgoing.body = exchange.method, body
        outgoing.set_target(target)
        if own and "chatgpt-account-id" in exchange.headers and outgoing.root == PROVIDER_DEFAULTS["openai"].root:
            # OpenAI's API refuses the token of a ChatGPT sign-in.
            outgoing.root, outgoing.target = _CHATGPT_ROOT, outgoing.target.removeprefix("/v1")
        return outgoing

    async def routed(
        self, exchange: Exchange, request: ModelRequest, route: Route | None, sent: bytes
    ) -> ProviderRequest:
        model = (route and route.upstream_model) or request.model
        if route and route.provider != "anthropic":
            return await self._translated(request, route, model or "")
        outgoing = await self.direct(exchange, request.endpoint, sent)
        outgoing.model = model
        if model != request.model:
            outgoing.headers = [header for header in outgoing.headers if header[0] != "content-encoding"]
            outgoing.body = await offload(
                len(request.body), lambda: jsondoc.dumps(jsondoc.loads(request.body) | {"model": model})
            )
            outgoing.is_rewritten = True
        return outgoing

    async def _translated(self, request: ModelRequest, route: Route, model: str) -> ProviderRequest:
        """None of the client's headers go along: they are meant for another provider."""
        provider = route.provider
        assert provider != "anthropic"

        def translate() -> tuple[Translation, bytes]:
            counts = request.endpoint.action is Action.COUNT
            translation = self._translator.translate(
                jsondoc.loads(request.body), provider, model=model, request_id=request.id.hex, count_tokens=counts
            )
            return translation, jsondoc.dumps(translation.body)

        location = self._services.config.providers.vertex.location
        outgoing = await self._to(provider, location, [("content-type", "application/json")], {})
        translation, outgoing.body = await offload(len(request.body), translate)
        if provider == "gemini":
            models = "/v1beta/models"
        else:
            scope = f"/projects/{quote(project)}/locations/{location}" if (project := self._google.project) else ""
            models = f"/v1{scope}/publishers/google/models"
        outgoing.set_target(f"{models}/{quote(jsondoc.printable(model), safe='@')}:{translation.action}")
        outgoing.model, outgoing.translation = model, translation
        return outgoing

    async def _to(self, provider: str, location: str | None, headers: Headers, own: Credentials) -> ProviderRequest:
        settings: Provider = getattr(self._services.config.providers, provider)
        default_root = _vertex_root(location) if provider == "vertex" else PROVIDER_DEFAULTS[provider].root
        root = (settings.base_url or default_root).rstrip("/")
        outgoing = ProviderRequest(
            title=f"the provider {provider}",
            provider=provider,
            method="POST",
            root=root,
            target="",
            headers=headers,
            proxy=self._proxy_for(root),
            timeout_seconds=settings.timeout_seconds,
        )
        outgoing.authorize(of_client=own, of_server={} if own else await self._server_credential(provider))
        return outgoing

    async def _server_credential(self, provider: str) -> Credentials:
        defaults = PROVIDER_DEFAULTS[provider]
        variable = self._services.config.providers.key_variable(provider)
        if key := server_secret(variable):
            if is_our_token(self._services.auth, key):
                raise Unauthenticated(f"the server's {variable} holds a toolledger token, not a key for {provider}")
            return {defaults.key_header: defaults.key_prefix + key}
        if provider == "vertex" and self._google.is_set_up:
            return {"authorization": f"Bearer {await self._google.token()}"}
        also = " or providers.vertex.credentials_file" if provider == "vertex" else ""
        raise Unauthenticated(
            f"the toolledger server has no key for the provider {provider}: set {variable}{also} there"
        )


def _vertex_root(location: str | None) -> str:
    if location in ("us", "eu"):
        return f"https://aiplatform.{location}.rep.googleapis.com"
    return (
        PROVIDER_DEFAULTS["vertex"].root
        if location in (None, "global")
        else f"https://{location}-aiplatform.googleapis.com"
    )
