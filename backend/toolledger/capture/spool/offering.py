"""What a connecting client needs to know about this server."""

import ipaddress
import os

from toolledger.auth import presented_token
from toolledger.capture.gateway.sealed_tokens import seal
from toolledger.capture.gateway.upstream import PROVIDER_DEFAULTS
from toolledger.capture.spool.sealed import public_key
from toolledger.common.principal import Principal
from toolledger.config.gateway import Provider, Providers
from toolledger.laptop.spool.offer import Offer, Upstream, fingerprint
from toolledger.web.handlers import Request
from toolledger.web.services import Services


def offer_for(services: Services, principal: Principal, request: Request) -> Offer:
    providers = {name: _upstream(name, services.config.providers) for name in PROVIDER_DEFAULTS}
    servers = {name: fingerprint(server.url) for name, server in services.config.mcp.servers.items() if server.url}
    data_dir = str(services.data_dir) if _from_this_machine(request) else None
    sealed_token = seal(services.auth, presented_token(request.headers) or "")
    return Offer(principal.workspace, principal.user, public_key(services), providers, servers, data_dir, sealed_token)


def _upstream(name: str, providers: Providers) -> Upstream:
    provider: Provider = getattr(providers, name)
    key = os.environ.get(providers.key_variable(name), "")
    usual = PROVIDER_DEFAULTS[name].root
    root = provider.base_url or usual
    return Upstream(fingerprint(root), has_key=bool(key.strip()), is_usual=f"{root}/".startswith(f"{usual}/"))


def _from_this_machine(request: Request) -> bool:
    try:
        peer = ipaddress.ip_address(request.client.host if request.client else "")
    except ValueError:
        return False
    return peer.is_loopback and not any(name in request.headers for name in ("forwarded", "x-forwarded-for"))
