"""Who is acting. It always comes from the credential, never from a payload."""

from dataclasses import dataclass
from enum import StrEnum

TOKEN_HEADER = "x-toolledger-token"
DEFAULT_WORKSPACE = "default"


class Role(StrEnum):
    CLIENT = "client"
    REVIEWER = "reviewer"
    ADMIN = "admin"


@dataclass(frozen=True, slots=True)
class Principal:
    workspace: str
    user: str
    role: Role
