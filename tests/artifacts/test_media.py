import base64
import copy
import hashlib
import json
from urllib.parse import quote

import pytest

from tests.artifacts.samples import CAPTURED_CLIENTS, PNG, PNG_BASE64, exchanges
from toolledger.rules.artifacts import strip_media

UNSIGNED = bytes(range(7, 107))
RAW = base64.b64encode(UNSIGNED).decode()


def note(data, media_type="image/png"):
    return f"[media {media_type}, {len(data)} bytes, sha256:{hashlib.sha256(data).hexdigest()}]"


@pytest.mark.parametrize(
    "place",
    [
        lambda data: {"type": "image", "mimeType": "image/png", "data": data},
        lambda data: {"type": "audio", "data": data},
        lambda data: {"resource": {"uri": "a://b", "mimeType": "text/csv", "blob": data}},
        lambda data: {"type": "document", "source": {"type": "base64", "media_type": "application/pdf", "data": data}},
        lambda data: {"type": "input_audio", "input_audio": {"format": "wav", "data": data}},
        lambda data: {"message": {"audio": {"id": "a", "data": data}}},
        lambda data: {"type": "input_file", "file_data": data},
        lambda data: {"type": "image_generation_call", "result": data},
        lambda data: {"data": [{"b64_json": data}]},
        lambda data: {"parts": [{"inlineData": {"mimeType": "text/plain", "data": data}}]},
        lambda data: {"type": "pdf", "file": {"filePath": "a.pdf", "base64": data}},
        lambda data: {"image_url": {"url": f"data:image/png;base64,{data}"}},
        lambda data: f"Could not read data:image/png;name=a.png;base64,{data}, sorry",
        lambda data: {f"data:image/png;base64,{data}": 404},
        lambda data: "Error: " + json.dumps([{"type": "image", "data": data, "mimeType": "image/x-icon"}]),
        lambda data: json.dumps({"error": json.dumps({"mimeType": "audio/aac", "data": data})}),
    ],
)
def test_declared_media_leaves_only_its_size_and_digest(place):
    value = place(RAW)
    before = copy.deepcopy(value)

    stripped = strip_media(value)

    assert RAW[:20] not in json.dumps(stripped)
    assert f"100 bytes, sha256:{hashlib.sha256(UNSIGNED).hexdigest()}]" in json.dumps(stripped)
    assert value == before
    assert strip_media(stripped) is stripped


@pytest.mark.parametrize(
    "spelling",
    [
        PNG_BASE64,
        PNG_BASE64.rstrip("="),
        base64.urlsafe_b64encode(PNG).decode(),
        base64.encodebytes(PNG).decode().strip(),
        base64.encodebytes(PNG).decode().strip().replace("\n", "\\n"),
        PNG_BASE64.replace("/", "\\/"),
        "data:image/png;base64," + quote(PNG_BASE64, safe=""),
    ],
)
def test_every_spelling_of_an_image_has_one_digest(spelling):
    assert strip_media(f"東京 <{spelling}>\nnext line") == f"東京 <{note(PNG)}>\nnext line"


@pytest.mark.parametrize(
    ("start", "media_type"),
    [
        (b"\xff\xd8\xff\xe0", "image/jpeg"),
        (b"\xff\xd8\xff\xdb", "image/jpeg"),
        (b"GIF89a", "image/gif"),
        (b"RIFF\x10\x20\x00\x00WEBPVP8 ", "image/webp"),
        (b"RIFF\x10\x20\x00\x00WAVEfmt ", "audio/wav"),
        (b"ID3\x03\x00", "audio/mpeg"),
        (b"ID3\x04\x00", "audio/mpeg"),
        (b"OggS\x00", "audio/ogg"),
        (b"fLaC\x00", "audio/flac"),
        (b"\x00\x00\x00\x18ftypmp42", "video/mp4"),
        (b"\x00\x00\x00\x1cftypavif", "image/avif"),
        (b"\x1a\x45\xdf\xa3", "video/webm"),
        (b"%PDF-1.7", "application/pdf"),
    ],
)
def test_bare_base64_is_known_by_its_signature(start, media_type):
    assert strip_media(base64.b64encode(start + UNSIGNED).decode()) == note(start + UNSIGNED, media_type)


@pytest.mark.parametrize("offset", range(-40, 8, 8))
def test_an_image_is_found_anywhere_in_a_long_text(offset):
    padding = " " * (2**20 + offset)

    assert strip_media(f"{padding}{PNG_BASE64} {PNG_BASE64}") == f"{padding}{note(PNG)} {note(PNG)}"


def test_a_data_uri_need_not_be_base64():
    svg = '<svg xmlns="http://www.w3.org/2000/svg"></svg>'

    assert strip_media(f"data:image/svg+xml;utf8,{svg}") == note(svg.encode(), "image/svg+xml")
    assert strip_media(f"url(data:image/svg+xml,{quote(svg)});") == f"url({note(svg.encode(), 'image/svg+xml')});"


def test_a_payload_that_was_cut_is_measured_as_far_as_it_goes():
    assert strip_media(PNG_BASE64[:101]) == note(PNG[:75])


@pytest.mark.parametrize(
    "value",
    [
        'src = "data:image/png;base64," + encoded',
        "data:image/png;base64,<payload> is the form.\nThe rest of the page.",
        {"content_type": "application/json", "data": "12345678"},
        "metadata: image/png, and other data: none",
        {"type": "redacted_thinking", "data": RAW},
        {"thoughtSignature": RAW, "result": RAW, "base64": RAW},
        {"source": {"type": "text", "media_type": "text/plain", "data": "word"}},
        json.dumps({"type": "page", "data": RAW}),
        [hashlib.sha512(b"").hexdigest(), "/usr/share/applications/something/rather/long"],
    ],
)
def test_what_is_not_media_is_the_same_object(value):
    assert strip_media(value) is value


@pytest.mark.parametrize("client", CAPTURED_CLIENTS)
def test_no_image_survives_in_anything_that_a_client_sends(client):
    sent = exchanges(client, "mcp_image")

    assert "iVBOR" in json.dumps(sent)
    assert "iVBOR" not in json.dumps(strip_media(sent))
