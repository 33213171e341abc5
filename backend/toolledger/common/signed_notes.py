"""Ed25519 keys, signed notes and checkpoints, in the text forms of c2sp.org/signed-note and /tlog-checkpoint. Pure."""

import re
from base64 import b64decode, b64encode
from collections.abc import Iterable
from dataclasses import dataclass, field
from hashlib import sha256
from typing import NamedTuple

from nacl.exceptions import CryptoError
from nacl.signing import SigningKey, VerifyKey

from toolledger.common.errors import BadInput

_ED25519 = b"\x01"
_KEY = r"([^+\s]+)\+([0-9a-f]{8})\+(A[Q-Za-f][A-Za-z0-9+/]{42})"
_SIGNATURE = re.compile(r"^— (\S+) ([A-Za-z0-9+/]{91}=)$", re.MULTILINE)
_CHECKPOINT = re.compile(r"([^\n]+)\n(0|[1-9][0-9]{0,17})\n([A-Za-z0-9+/]{43}=)\n((?:[^\n]+\n)*)\n— ")


@dataclass(frozen=True, slots=True)
class PublicKey:
    name: str
    data: bytes

    @classmethod
    def parse(cls, text: str) -> "PublicKey":
        if parts := re.fullmatch(_KEY, text.strip()):
            key = cls(parts[1], b64decode(parts[3])[1:])
            if key.id.hex() == parts[2]:
                return key
        raise BadInput("a public key looks like toolledger+1a2b3c4d+AQ…, as `toolledger checkpoint --key` prints it")

    @property
    def id(self) -> bytes:
        return sha256(f"{self.name}\n".encode() + _ED25519 + self.data).digest()[:4]

    def __str__(self) -> str:
        return f"{self.name}+{self.id.hex()}+{b64encode(_ED25519 + self.data).decode()}"

    def has_signed(self, message: bytes, signature: bytes) -> bool:
        try:
            VerifyKey(self.data).verify(message, signature)
        except CryptoError:
            return False
        return True

    def has_signed_note(self, note: str) -> bool:
        _, _, lines = note.rpartition("\n\n")
        return any(
            name == self.name and blob[:4] == self.id and self.has_signed(text_of(note).encode(), blob[4:])
            for name, blob in ((name, b64decode(encoded)) for name, encoded in _SIGNATURE.findall(lines))
        )


@dataclass(frozen=True, slots=True)
class PrivateKey:
    public: PublicKey
    _key: SigningKey = field(repr=False)

    @classmethod
    def of(cls, name: str, seed: bytes | None = None) -> "PrivateKey":
        """A new key, unless a seed is given."""
        key = SigningKey(seed) if seed else SigningKey.generate()
        return cls(PublicKey(name, bytes(key.verify_key)), key)

    @classmethod
    def parse(cls, text: str, source: str) -> "PrivateKey":
        if parts := re.fullmatch(rf"PRIVATE\+KEY\+{_KEY}", text.strip()):
            key = cls.of(parts[1], b64decode(parts[3])[1:])
            if key.public.id.hex() == parts[2]:
                return key
        raise BadInput(f"{source} does not hold a private key, which is one line that starts with PRIVATE+KEY+")

    def as_text(self) -> str:
        seed = b64encode(_ED25519 + bytes(self._key)).decode()
        return f"PRIVATE+KEY+{self.public.name}+{self.public.id.hex()}+{seed}"

    def sign(self, message: bytes) -> bytes:
        return self._key.sign(message).signature

    def sign_note(self, text: str) -> str:
        """`text` ends with a line break."""
        return f"{text}\n— {self.public.name} {b64encode(self.public.id + self.sign(text.encode())).decode()}\n"


def text_of(note: str) -> str:
    return note.rpartition("\n\n")[0] + "\n"


def signer_of(note: str, keys: Iterable[PublicKey]) -> PublicKey | None:
    return next((key for key in keys if key.has_signed_note(note)), None)


class Checkpoint(NamedTuple):
    """A log's name, and its size and root at one moment."""

    origin: str
    size: int
    root: bytes
    extensions: tuple[str, ...] = ()

    @classmethod
    def in_note(cls, note: str) -> "Checkpoint | None":
        """What a note says, whoever signed it."""
        parts = _CHECKPOINT.match(note)
        return cls(parts[1], int(parts[2]), b64decode(parts[3]), tuple(parts[4].splitlines())) if parts else None

    @property
    def text(self) -> str:
        lines = self.origin, self.size, b64encode(self.root).decode(), *self.extensions
        return "".join(f"{line}\n" for line in lines)

    def has_tree_of(self, other: "Checkpoint") -> bool:
        return (self.origin, self.size, self.root) == (other.origin, other.size, other.root)
