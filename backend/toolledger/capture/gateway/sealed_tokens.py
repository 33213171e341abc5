"""A token in the form that a base URL may hold. Clients print and log their URL, so this form opens nothing else."""

import hmac

from nacl.encoding import URLSafeBase64Encoder
from nacl.exceptions import CryptoError
from nacl.secret import SecretBox

from toolledger.auth import Auth
from toolledger.common.errors import Unauthenticated


def _key(auth: Auth) -> bytes:
    return hmac.digest(auth.secret("spool"), b"sealed token", "sha256")


def seal(auth: Auth, token: str) -> str:
    """The same each time, so that connecting again changes no setting."""
    key = _key(auth)
    nonce = hmac.digest(key, token.encode(), "sha256")[: SecretBox.NONCE_SIZE]
    return SecretBox(key).encrypt(token.encode(), nonce, URLSafeBase64Encoder).decode()


def unseal(auth: Auth, sealed: str) -> str:
    try:
        return SecretBox(_key(auth)).decrypt(sealed.encode(), encoder=URLSafeBase64Encoder).decode()
    except (CryptoError, ValueError):
        raise Unauthenticated("the base URL holds no token of this server; run `toolledger connect` again") from None
