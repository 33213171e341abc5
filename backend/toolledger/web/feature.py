"""What a feature adds to the server. Its module exposes `feature(services) -> Feature`."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field

from litestar.types import ControllerRouterHandler

from toolledger.web.exchange import Exchange

RawHandler = Callable[[Exchange], Awaitable[None]]


@dataclass(frozen=True, slots=True)
class Job:
    """Background work that one node at a time runs: once at start, and then after each pause."""

    name: str
    pause_seconds: float
    run: Callable[[], Awaitable[object]]


@dataclass(frozen=True, slots=True)
class Feature:
    handlers: Sequence[ControllerRouterHandler] = ()
    raw_handlers: Mapping[str, RawHandler] = field(default_factory=dict)
    """Raw ASGI handlers by path prefix. Only the hooks, the gateway and the tap have them, as agents wait for those."""
    jobs: Sequence[Job] = ()
    lifespan: Callable[[], AbstractAsyncContextManager[object]] | None = None
