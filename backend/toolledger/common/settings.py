"""The base of every table in the config file. Each feature declares its own."""

from typing import dataclass_transform

from msgspec import Struct, field


# msgspec hands `frozen` down to subclasses, which type checkers have to be told.
@dataclass_transform(frozen_default=True, field_specifiers=(field,))
class Section(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass
