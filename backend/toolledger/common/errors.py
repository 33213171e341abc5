"""Errors whose message is meant for the user. Each carries the HTTP status and headers that fit it."""


class ToolledgerError(Exception):
    status = 500

    @property
    def headers(self) -> list[tuple[bytes, bytes]]:
        return []


class BadInput(ToolledgerError):
    status = 400


class Unauthenticated(ToolledgerError):
    status = 401


class Forbidden(ToolledgerError):
    status = 403


class NotFound(ToolledgerError):
    status = 404


class WrongMethod(ToolledgerError):
    status = 405

    def __init__(self, message: str, *, allowed: bytes = b"POST") -> None:
        super().__init__(message)
        self._allowed = allowed

    @property
    def headers(self) -> list[tuple[bytes, bytes]]:
        return [(b"allow", self._allowed)]


class TooLarge(ToolledgerError):
    status = 413


class Unavailable(ToolledgerError):
    """Nothing can be recorded just now; the sender should try again."""

    status = 503
    retry_after_seconds = 2

    @property
    def headers(self) -> list[tuple[bytes, bytes]]:
        return [(b"retry-after", b"%d" % self.retry_after_seconds)]
