"""What a resolver works with: the viewer, the services, and loaders that are built on first use."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

import strawberry
from sqlalchemy import Executable
from strawberry.dataloader import DataLoader

from toolledger.api.graph.budget import STATEMENT_COST, Budget
from toolledger.common.principal import Principal
from toolledger.web.handlers import Request
from toolledger.web.services import Services
from toolledger.web.terminal import Terminal

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")
Loader = Callable[["Context", list[K]], Awaitable[Mapping[K, V]]]
"""Answers distinct keys with a fixed number of statements, and leaves out those that it finds nothing for."""


class Context:
    def __init__(self, services: Services, viewer: Principal, request: Request | None = None) -> None:
        self.request = request
        self.services, self.viewer, self.workspace = services, viewer, viewer.workspace
        self.budget = Budget()
        self.drawing = asyncio.Lock()
        self._loaders: dict[Loader[Any, Any], DataLoader[Any, Any]] = {}

    @property
    def headers(self) -> Mapping[str, str]:
        """Empty except for GraphQL over HTTP."""
        return self.request.headers if self.request else {}

    @property
    def terminal(self) -> Terminal:
        return Terminal.of_reader(self.services, self.request) if self.request else Terminal(self.services.public_url)

    async def rows(self, statement: Executable, **parameters: Any) -> Sequence[Any]:
        """The rows have their columns as attributes. The statement must keep to `workspace` by itself."""
        self.budget.spend(STATEMENT_COST)
        try:
            async with asyncio.timeout_at(self.budget.deadline), self.services.database.reader.connect() as connection:
                self.budget.spend(0)  # others may have used it up during the wait for a connection
                return (await connection.execute(statement, parameters)).all()
        except TimeoutError:
            self.budget.run_out_of_time()

    async def load(self, loader: Loader[K, V], key: K | None) -> V | None:
        """Resolvers that ask one loader at the same time share one call of it."""
        if key is None:
            return None
        if loader not in self._loaders:
            # No cache: a subscription's context outlives the rows that it has read.
            self._loaders[loader] = DataLoader(partial(self._load_batch, loader), cache=False)
        value: V | None = await self._loaders[loader].load(key)
        return value

    async def _load_batch(self, loader: Loader[K, V], keys: list[K]) -> list[V | None]:
        found = await loader(self, list(dict.fromkeys(keys)))
        return [found.get(key) for key in keys]


Info = strawberry.Info[Context, None]
