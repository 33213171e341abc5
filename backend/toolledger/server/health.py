"""`GET /healthz`: 200 while this process can record."""

from litestar import Response, route

from toolledger.common.errors import Unavailable
from toolledger.web.feature import Feature
from toolledger.web.handlers import InjectedServices, json_response
from toolledger.web.services import Services


def feature(_: Services) -> Feature:
    return Feature(handlers=[health])


@route("/healthz", http_method=["GET", "HEAD", "OPTIONS"])
async def health(services: InjectedServices) -> Response[bytes]:
    """Load balancers check with any of these methods."""
    if not services.ledger.available:
        raise Unavailable("the database is unavailable")
    return json_response({"status": "ok"})
