"""How bodies and sightings are compressed: each by itself, so that erasing one leaves nothing of it in another.

Most are too short to compress alone, so all start from one dictionary of common code and framing. It is fixed, as one
trained on a user's text would outlive an erasure.
"""

from contextlib import suppress
from pathlib import Path

from toolledger.common import zstd

DICTIONARY = Path(__file__).with_name("dictionary.zstd")

_LEVEL = 6
_MAGIC = b"\x28\xb5\x2f\xfd"
_dictionary = zstd.ZstdDict(DICTIONARY.read_bytes()).as_digested_dict
# Making a compressor costs more than a body does, so threads take turns at this one.
_compress = zstd.ZstdCompressor(_LEVEL, zstd_dict=_dictionary).compress


def packed(data: bytes) -> bytes:
    """A Zstandard frame, or the data itself where that is no longer."""
    return min(data, _compress(data, zstd.ZstdCompressor.FLUSH_FRAME), key=len)


def unpacked(stored: bytes) -> bytes:
    """No JSON or MessagePack array begins like a frame. A damaged frame is left as it is, for its reader to refuse."""
    if stored.startswith(_MAGIC):
        with suppress(zstd.ZstdError):
            frame = zstd.ZstdDecompressor(_dictionary)
            data = frame.decompress(stored)
            if frame.eof and not frame.unused_data:
                return data
    return stored
