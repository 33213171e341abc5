"""Media bytes, wherever they are, become a note of their type, size and digest.

The note is a string in the place of the bytes, so the shape around it stays what its wire or client made it.
"""

import binascii
import hashlib
import re
import string as alphabets
from urllib.parse import unquote, unquote_to_bytes

from msgspec import Struct

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import string

UNKNOWN_TYPE = "application/octet-stream"

_TYPE = r"[\w.+-]{1,64}/[\w.+-]{1,127}"
_MEDIA_TYPE = re.compile(_TYPE, re.ASCII)
_NOTE = re.compile(rf"\[media ({_TYPE}), (\d{{1,15}}) bytes, sha256:([0-9a-f]{{64}})\]", re.ASCII)
_TYPE_KEYS = ("mimeType", "mime_type", "media_type", "mediaType", "mime", "contentType", "content_type")

# How each format's first bytes read in base64. Only signatures too long to occur by chance.
_SIGNATURES = {
    "image/png": "iVBORw0KGg",
    "image/jpeg": "/9j/[247]|_9j_[247]",
    "image/gif": "R0lGOD[dl]h",
    "image/webp": "UklGR.{6}XRUJQ",
    "image/tiff": "SUkqA|TU0AK",
    "image/bmp": "Qk.{6}AAAA",
    "image/svg+xml": "PHN2Zy",
    "image/avif": "AAAA..Z0eXBhdml",
    "image/heic": "AAAA..Z0eXBoZW",
    "audio/wav": "UklGR.{6}XQVZF",
    "audio/mpeg": "SUQz[AB][wgA]|//[uNM].[xRZ][AE]AA",
    "audio/ogg": "T2dnUw",
    "audio/flac": "ZkxhQw",
    "video/mp4": "AAAA..Z0eX",
    "video/webm": "GkXfo",
    "video/x-msvideo": "UklGR.{6}BVkkg",
    "application/pdf": "JVBERi0",
}
_SIGNATURE = re.compile("|".join(f"({pattern})" for pattern in _SIGNATURES.values()))
_SIGNED_TYPES = tuple(_SIGNATURES)

_DIGIT = r"[A-Za-z0-9+/_-]"
# Wrapped at a usual width or on one line, and perhaps escaped for JSON or for a URL.
_PAYLOAD = (
    rf"(?:{_DIGIT}{{60,76}}(?:\r?\n|(?:\\r)?\\n)(?={_DIGIT}))*+"
    rf"(?:{_DIGIT}++|\\{{1,3}}/|%2[BbFf]|\\u002[Bb])++(?:=|%3[Dd]|\\u003[Dd]){{0,2}}"
)
_BASE64_RUN = re.compile(_PAYLOAD)
_BASE64_FIELD = re.compile(r"[A-Za-z0-9+/_\r\n-]++={0,2}\s*+")
_PARAMETERS = r"(?:; ?[\w.+-]{1,64}(?:=[\w.+%-]{1,255})?){0,8}?"
_BASE64_URI = re.compile(
    rf"(?:data|DATA|Data):({_TYPE})?{_PARAMETERS}; ?(?i:base64), ?(?={_DIGIT}{{4}}|[\\%])({_PAYLOAD})", re.ASCII
)
_PLAIN_URI = rf"data:((?:image|audio|video)/[\w.+-]{{1,127}}|application/pdf){_PARAMETERS},"
_WHOLE_PLAIN_URI = re.compile(rf"{_PLAIN_URI}(\S++|<.*>)", re.ASCII | re.DOTALL)
_INNER_PLAIN_URI = re.compile(
    rf"""{_PLAIN_URI}((?:%3[Cc]|<)svg(?:(?!data:).)*?(?:%3[Cc]|<)(?:/|%2[Ff])svg(?:%3[Ee]|>)|%[^\s"'<>)\\]++)""",
    re.ASCII,
)
_QUOTE = r"""\\{0,7}["']"""
_QUOTED_FIELD = re.compile(rf"(?:data|blob|base64){_QUOTE}: ?{_QUOTE}({_PAYLOAD})(?={_QUOTE}|$)")
_QUOTED_TYPE = re.compile(rf"(?:{'|'.join(_TYPE_KEYS)}){_QUOTE}: ?{_QUOTE}(?!text/)({_TYPE})", re.ASCII)
_QUOTED_REACH = 300
_ESCAPES = re.compile(r"\\[rn]|\\u003[Dd]|\\(?!u002[Bb])")

_SHORTEST = 16
_SHORTEST_BARE = 32
_WINDOW = 1 << 20
_DIGITS = (alphabets.ascii_letters + alphabets.digits + "+/_-").encode()
_MASK = bytes(ord("x") if byte in _DIGITS else ord(" ") for byte in range(256))
_RUN = b"x" * _SHORTEST_BARE
_STANDARD = bytes.maketrans(b"-_", b"+/")

_ALWAYS_BYTES = frozenset({"file_data", "b64_json", "partial_image_b64", "bytesBase64Encoded"})
_BYTE_KEYS = _ALWAYS_BYTES | {"data", "blob", "base64", "bytes", "result"}
_HOLDERS = {
    "data": ("inlineData", "inline_data", "input_audio", "audio"),
    "base64": ("file",),
    "bytes": ("source",),
    "blob": ("resource",),
}


class Media(Struct, frozen=True):
    mime_type: str
    byte_len: int
    sha256: str

    @classmethod
    def of_bytes(cls, data: bytes, mime_type: str | None) -> "Media":
        declared = _MEDIA_TYPE.match(mime_type or "")
        return cls(declared[0] if declared else UNKNOWN_TYPE, len(data), hashlib.sha256(data).hexdigest())

    @classmethod
    def of_base64(cls, text: str, mime_type: str | None) -> "Media":
        """A payload that was cut short is measured as far as it goes."""
        digits = text.encode("ascii", "ignore").translate(_STANDARD, b"= \t\r\n")
        try:
            data = binascii.a2b_base64(digits + b"==")
        except binascii.Error:
            data = binascii.a2b_base64(digits + b"A==")[:-1]
        signature = _SIGNATURE.match(text)
        sniffed = _SIGNED_TYPES[signature.lastindex - 1] if signature and signature.lastindex else None
        return cls.of_bytes(data, mime_type or sniffed)

    @classmethod
    def from_note(cls, text: Json) -> "Media | None":
        note = _NOTE.fullmatch(text) if type(text) is str else None
        return cls(note[1], int(note[2]), note[3]) if note else None

    @property
    def note(self) -> str:
        return f"[media {self.mime_type}, {self.byte_len} bytes, sha256:{self.sha256}]"


def strip_media(value: Json) -> Json:
    """`value` with a note in the place of all media bytes; the same object if it has none."""
    if type(value) is str:
        return _strip_text(value)
    if type(value) is dict:
        return _strip_object(value, None)
    if type(value) is list:
        return _strip_array(value)
    return value


def declared_type(node: Json) -> str | None:
    return string(node, *_TYPE_KEYS)


def _strip_array(node: list[Json]) -> list[Json]:
    copy = node
    for index, child in enumerate(node):
        stripped = strip_media(child)
        if stripped is not child:
            if copy is node:
                copy = node.copy()
            copy[index] = stripped
    return copy


def _strip_object(node: dict[str, Json], holder: str | None) -> dict[str, Json]:
    copy = node
    has_long_key = False
    for key, child in node.items():
        if len(key) >= _SHORTEST_BARE:
            has_long_key = True
        stripped: Json
        if type(child) is str:
            if key in _BYTE_KEYS and _holds_bytes(node, key, holder) and _BASE64_FIELD.fullmatch(child):
                stripped = Media.of_base64(child, _field_type(node, holder)).note
            elif len(child) < _SHORTEST:
                continue
            else:
                stripped = _strip_text(child)
        elif type(child) is dict:
            stripped = _strip_object(child, key)
        elif type(child) is list:
            stripped = _strip_array(child)
        else:
            continue
        if stripped is not child:
            if copy is node:
                copy = node.copy()
            copy[key] = stripped
    if has_long_key and any(_strip_text(key) is not key for key in node):
        return {_strip_text(key): child for key, child in copy.items()}
    return copy


def _holds_bytes(node: dict[str, Json], key: str, holder: str | None) -> bool:
    if key in _ALWAYS_BYTES or holder in _HOLDERS.get(key, ()):
        return True
    if key == "result":
        return node.get("type") == "image_generation_call"
    if node.get("type") in ("image", "audio", "video", "base64") or (key == "blob" and "uri" in node):
        return True
    return len(node[key]) >= _SHORTEST and not (declared_type(node) or "text/").startswith("text/")


def _field_type(node: dict[str, Json], holder: str | None) -> str | None:
    if holder == "input_audio" and (audio_format := string(node, "format")):
        return f"audio/{audio_format}"
    kind = string(node, "type")
    return declared_type(node) or (kind if kind and "/" in kind else None)


def _strip_text(text: str) -> str:
    if len(text) < _SHORTEST:
        return text
    stripped, has_colon = text, ":" in text  # one character is found far more quickly than several
    if has_colon and ("ata:" in text or "ATA:" in text):
        stripped = _BASE64_URI.sub(_base64_uri_note, stripped)
        whole = _WHOLE_PLAIN_URI.fullmatch(stripped)
        stripped = _plain_uri_note(whole) if whole else _INNER_PLAIN_URI.sub(_plain_uri_note, stripped)
    if len(stripped) >= _SHORTEST_BARE:
        if has_colon and ("ype" in stripped or "mime" in stripped):
            stripped = _QUOTED_FIELD.sub(_quoted_field_note, stripped)
        stripped = _strip_bare(stripped)
    return text if stripped == text else stripped


def _payload_note(payload: str, mime_type: str | None) -> str:
    if "\\" in payload or "%" in payload:
        payload = re.sub(r"\\u002[Bb]", "+", _ESCAPES.sub("", unquote(payload)))
    return Media.of_base64(payload, mime_type).note


def _base64_uri_note(uri: re.Match[str]) -> str:
    return _payload_note(uri[2], uri[1])


def _plain_uri_note(uri: re.Match[str]) -> str:
    return Media.of_bytes(unquote_to_bytes(uri[2].encode("utf-8", "replace")), uri[1]).note


def _quoted_field_note(field: re.Match[str]) -> str:
    """A block quoted as JSON inside a string is media if the same object names a media type."""
    text, (start, end) = field.string, field.span(1)
    before = text[max(0, start - _QUOTED_REACH) : start].rpartition("{")[2]
    after = text[end : end + _QUOTED_REACH].partition("}")[0]
    declared = _QUOTED_TYPE.search(before) or _QUOTED_TYPE.search(after)
    return text[field.start() : start] + _payload_note(field[1], declared[1]) if declared else field[0]


def _strip_bare(text: str) -> str:
    """Base64 that starts with a media signature. Long runs are found in a mask, ten times quicker than by pattern."""
    pieces: list[str] = []
    kept_from = 0
    for offset in range(0, len(text), _WINDOW):
        mask = text[offset : offset + _WINDOW + _SHORTEST_BARE].encode("ascii", "replace").translate(_MASK)
        found = mask.find(_RUN, max(0, kept_from - offset))
        while found >= 0:
            start = offset + found
            # A run that follows an escaped line break begins with the escape's letter.
            start += start > 0 and text[start - 1] == "\\" and text[start] == "n"
            if _SIGNATURE.match(text, start) and (run := _BASE64_RUN.match(text, start)):
                pieces += text[kept_from:start], _payload_note(run[0], None)
                kept_from = run.end()
            gap = mask.find(b" ", max(found, kept_from - offset))
            found = mask.find(_RUN, gap) if gap >= 0 else -1
    return "".join([*pieces, text[kept_from:]]) if pieces else text
