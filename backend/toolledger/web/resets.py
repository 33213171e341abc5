"""Ending a connection with a TCP reset, for which ASGI has no message."""

import socket
import struct

from toolledger.web.exchange import TRANSPORT, Exchange

_NO_LINGERING = struct.pack("ii", 1, 0)


def reset_on_close(exchange: Exchange) -> None:
    transport = exchange.scope["state"][TRANSPORT]
    if not transport.is_closing():
        transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _NO_LINGERING)
