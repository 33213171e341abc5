"""Fields that are worked out only when asked for, at a fraction of the cost of a resolver."""

from collections.abc import Callable
from datetime import datetime
from operator import attrgetter
from typing import Any

import strawberry
from strawberry.types.field import StrawberryField

from toolledger.common.ids import time_of


class _Column(StrawberryField):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.init = self.repr = self.compare = False

    @property
    def column(self) -> str:
        return str(self.metadata["column"] or self.python_name)

    def get_result(self, source: Any, info: Any, args: Any, kwargs: Any) -> Any:
        return getattr(source.row, self.column)


class _Derived(StrawberryField):
    @property
    def is_basic_field(self) -> bool:
        return True

    @property
    def method(self) -> Callable[[Any], Any]:
        return self.base_resolver.wrapped_func  # type: ignore[return-value, union-attr]

    def get_result(self, source: Any, info: Any, args: Any, kwargs: Any) -> Any:
        return self.method(source)


def reader_of(field: StrawberryField | None) -> Callable[[Any], Any] | None:
    """What takes the field's value from its object, unless that needs a resolver."""
    if isinstance(field, _Column):
        return attrgetter(f"row.{field.column}")
    if isinstance(field, _Derived):
        return field.method
    return attrgetter(field.python_name) if field and field.is_basic_field else None


def column(description: str, name: str | None = None) -> Any:
    """The column of the type's `row` that has this name, or else the field's own. An enum's column holds its value."""
    return _Column(description=description, metadata={"column": name})


def derived(description: str, *, exported: bool = False) -> Callable[[Callable[[Any], Any]], Any]:
    """Decorates a method that takes no argument and needs no I/O. An `exported` list of objects is one column."""
    return _Derived(description=description, metadata={"exported": exported})


def row_id(description: str) -> Any:
    def read(self: Any) -> strawberry.ID:
        return strawberry.ID(str(self.row.id))

    return derived(description)(read)


def row_time(description: str) -> Any:
    """The time that the row's id holds."""

    def read(self: Any) -> datetime:
        return time_of(self.row.id)

    return derived(description)(read)


def optional(description: str) -> Any:
    """A condition of a filter that may be left out."""
    return strawberry.field(default=None, description=description)


def switch(description: str) -> Any:
    """A condition of a filter that is off unless it is asked for."""
    return strawberry.field(default=False, description=description)
