"""Access tokens for Vertex AI, from Google's own library."""

import asyncio
import os
from functools import partial
from typing import Any

from toolledger.common.errors import Unauthenticated, Unavailable
from toolledger.config.gateway import Vertex

_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]
_TIMEOUT_SECONDS = 20


class GoogleLogin:
    def __init__(self, settings: Vertex) -> None:
        self._file = settings.credentials_file or os.environ.get("GOOGLE_APPLICATION_CREDENTIALS")
        self.is_set_up = bool(self._file) or settings.default_credentials
        self.project = settings.project
        self._credentials: Any = None
        self._refreshing = asyncio.Lock()

    async def token(self) -> str:
        async with self._refreshing:
            if not (self._credentials and self._credentials.valid):
                await asyncio.to_thread(self._refresh)
        return str(self._credentials.token)

    def _refresh(self) -> None:
        from google.auth import exceptions
        from google.auth.transport.requests import Request

        try:
            if self._credentials is None:
                self._credentials, project = self._load()
                self.project = self.project or project
            self._credentials.refresh(partial(Request(), timeout=_TIMEOUT_SECONDS))
        except exceptions.GoogleAuthError as error:
            if isinstance(error, exceptions.TransportError) or error.retryable:
                raise Unavailable("Google's token service could not be reached to sign in to Vertex AI") from error
            cause = error.args[0] if error.args else type(error).__name__
            raise _refused(cause) from error

    def _load(self) -> Any:
        import google.auth

        load: Any = partial(google.auth.load_credentials_from_file, self._file) if self._file else google.auth.default
        try:
            return load(scopes=_SCOPES)
        except OSError as error:
            raise _refused(f"its credentials file cannot be read ({error.strerror})") from error
        except AttributeError as error:  # the library takes any JSON for an object
            raise _refused("its credentials file does not hold a JSON object") from error


def _refused(cause: str) -> Unauthenticated:
    return Unauthenticated(f"the toolledger server could not sign in to Vertex AI: {cause}")
