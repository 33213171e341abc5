"""Getting a token by a person's approval in a browser, which may be on another machine."""

import time
from typing import TypeVar
from urllib.parse import urlencode

import msgspec

from toolledger.common.errors import ToolledgerError, Unauthenticated, Unavailable
from toolledger.common.jsonfields import parsed, string
from toolledger.laptop.connect.server import ANSWER_SECONDS
from toolledger.laptop.repository import machine_name
from toolledger.laptop.spool.transport import NO_ANSWER, send

APPROVAL_ROUTE = "/auth/device"
CODE_ROUTE = "/auth/device/code"
TOKEN_ROUTE = "/auth/device/token"
POLL_SECONDS = 1
MAX_MACHINE_CHARACTERS = 80

T = TypeVar("T")


class Codes(msgspec.Struct, frozen=True):
    device_code: str
    user_code: str
    expires_in: int

    def approval_page(self, url: str, workspace: str | None) -> str:
        query = {"code": self.user_code} | ({"workspace": workspace} if workspace else {})
        return f"{url}{APPROVAL_ROUTE}?{urlencode(query)}"


class _Outcome(msgspec.Struct, frozen=True):
    token: str | None


def ask_for_codes(url: str) -> Codes:
    return _post(url, CODE_ROUTE, {"machine": machine_name()[:MAX_MACHINE_CHARACTERS] or "unnamed"}, Codes)


def wait_for_token(url: str, codes: Codes) -> str:
    deadline = time.time() + codes.expires_in
    while True:
        time.sleep(POLL_SECONDS)
        try:
            if token := _post(url, TOKEN_ROUTE, {"device_code": codes.device_code}, _Outcome).token:
                return token
        except Unavailable:  # the server may be restarting
            if time.time() > deadline:
                raise


def _post(url: str, route: str, fields: dict[str, str], answer_type: type[T]) -> T:
    headers = {"content-type": "application/json"}
    status, body = send(url, "none", route, msgspec.json.encode(fields), headers, ANSWER_SECONDS)
    if status == NO_ANSWER:
        raise Unavailable(f"nothing answers at {url}")
    if status == 404:
        raise ToolledgerError(f"{url} offers no sign-in through the browser; check the URL, or give a --token")
    if status != 200 and (cause := string(parsed(body), "error")):
        raise (Unavailable if status >= 500 else Unauthenticated)(cause)
    try:
        return msgspec.json.decode(body, type=answer_type)
    except msgspec.DecodeError:
        raise Unavailable(f"{url} does not answer like a toolledger server (status {status})") from None
