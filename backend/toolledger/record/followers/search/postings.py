"""A segment in memory: building one, merging several, and its stored form. Pure.

A posting says that a document has a word, and holds two 8-bit masks: of the words that come right before it there, and
of those right after. That takes far less room than positions, and rules out most documents that have a phrase's words
but not the phrase.
"""

import struct
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, pairwise
from typing import Any, NamedTuple
from uuid import UUID
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from toolledger.common import zstd
from toolledger.record.followers.search.id_arrays import Ids, Numbers, as_array
from toolledger.record.followers.search.words import BREAK, MIN_PREFIX_CHARACTERS, Document, Term

FULL_WEIGHT = 2**22
"""A segment's weight stands for the memory that merging it takes. No merge makes a heavier one."""

_WORD_WEIGHT = 8
_LEAST_DOCUMENT_WEIGHT = FULL_WEIGHT >> 16  # so that a document's number has 16 bits
_BLOCK_WEIGHT = 4096
_POSTING = np.dtype([("neighbours", "<u2"), ("document", "<u2"), ("word", "<u4")])
"""Read as one 64-bit number, postings sort by word and then by document."""
_BLOCK_HEADER = struct.Struct("<II")
_FAST = 1


class Block(NamedTuple):
    """The postings of some words that follow each other in a segment."""

    last_word: bytes
    data: bytes


@dataclass(frozen=True, slots=True)
class Segment:
    """Ids, words and postings are each in order."""

    ids: Ids
    conversations: Ids
    words: list[bytes]
    postings: NDArray[np.void]

    @property
    def weight(self) -> int:
        return max(len(self.postings) + _WORD_WEIGHT * len(self.words), _LEAST_DOCUMENT_WEIGHT * len(self.ids))

    @classmethod
    def of_blocks(cls, ids: Ids, conversations: Ids, blocks: Iterable[bytes]) -> "Segment":
        words: list[bytes] = []
        parts = [np.empty(0, _POSTING)]
        for own_words, counts, gaps, masks in map(_unpack, blocks):
            postings = np.empty(len(gaps), _POSTING)
            postings["word"] = np.repeat(np.arange(len(words), len(words) + len(own_words)), counts)
            postings["document"], postings["neighbours"] = np.cumsum(gaps, dtype=np.uint16), masks
            words += own_words
            parts.append(postings)
        return cls(ids, conversations, words, _joined(parts))

    def blocks(self) -> Iterator[Block]:
        if not self.words:
            return
        counts = np.bincount(self.postings["word"])
        ends, block_numbers = np.cumsum(counts), np.cumsum(counts + _WORD_WEIGHT) // _BLOCK_WEIGHT
        compressor = zstd.ZstdCompressor(_FAST)
        for first, end in pairwise([0, *np.flatnonzero(np.diff(block_numbers)) + 1, len(counts)]):
            postings = self.postings[ends[first] - counts[first] : ends[end - 1]]
            gaps = np.diff(postings["document"], prepend=np.uint16(0))  # they wrap around where a word begins
            heading = _BLOCK_HEADER.pack(end - first, len(postings)) + _planes(counts[first:end] - 1).tobytes()
            # Each part gets a Zstandard block, and so a code table, of its own.
            parts = heading, *_planes(gaps), *_planes(postings["neighbours"])
            data = b"".join(compressor.compress(bytes(part), compressor.FLUSH_BLOCK) for part in parts)
            data += compressor.compress(b" ".join(self.words[first:end]), compressor.FLUSH_FRAME)
            yield Block(self.words[end - 1], data)


class Builder:
    """Gathers documents for a new segment."""

    def __init__(self) -> None:
        self._numbers: defaultdict[bytes, int] = defaultdict(count().__next__)
        self._documents: list[tuple[UUID, UUID, NDArray[np.uint32]]] = []
        self._weight = 0

    @property
    def is_large(self) -> bool:
        return self._weight + _WORD_WEIGHT * len(self._numbers) > FULL_WEIGHT // 4

    def add(self, documents: Iterable[Document]) -> None:
        for id, conversation_id, words in documents:
            numbers = np.fromiter(map(self._numbers.__getitem__, words), np.uint32, len(words))
            self._documents.append((id, conversation_id or UUID(int=0), numbers))
            self._weight += len(words) + _LEAST_DOCUMENT_WEIGHT

    def segment(self) -> Segment | None:
        if not self._documents:
            return None
        ids, conversations, texts = zip(*sorted(self._documents, key=lambda document: document[0]), strict=True)
        words, text = sorted(self._numbers), np.concatenate(texts)
        ranks = np.empty(len(words), np.uint32)
        ranks[list(map(self._numbers.__getitem__, words))] = np.arange(len(words))
        before, after = (np.fromiter(map(bit, self._numbers), np.uint16)[text] for bit in (_bit_before, _bit_after))
        postings = np.empty(len(text), _POSTING)
        postings["word"], postings["neighbours"] = ranks[text], np.roll(before, 1) | np.roll(after, -1)
        postings["document"] = np.repeat(np.arange(len(texts)), list(map(len, texts)))
        keys = postings.view("<u8")
        if BREAK in self._numbers:  # it sorts among the words, and is none
            keys = keys[text != self._numbers[BREAK]]
            keys[keys >> 32 > words.index(BREAK)] -= 1 << 32
            words.remove(BREAK)
        keys.sort()
        firsts = np.flatnonzero(np.diff(keys >> 16, prepend=~np.uint64(0)))
        postings = np.bitwise_or.reduceat(keys, firsts).view(_POSTING)
        return Segment(as_array(ids), as_array(conversations), words, postings)


def merged(parts: Sequence[tuple[Segment, Sequence[int]]]) -> Segment | None:
    """Each part comes with the numbers of its dead documents. They go, and so do words that only they had."""
    segments = [_without(segment, dead) if dead else segment for segment, dead in parts]
    ids = np.concatenate([segment.ids for segment in segments])
    if not len(ids):
        return None
    order = np.argsort(ids, kind="stable")
    numbers = np.argsort(order).astype(np.uint16)
    words = list(dict.fromkeys(sorted(word for segment in segments for word in segment.words)))
    rank_of = dict(zip(words, count()))
    postings = _joined([segment.postings for segment in segments])
    start = first_document = 0
    for segment in segments:
        own = postings[start : (start := start + len(segment.postings))]
        own["word"] = np.fromiter(map(rank_of.__getitem__, segment.words), np.uint32)[own["word"]]
        own["document"] = numbers[first_document:][own["document"]]
        first_document += len(segment.ids)
    postings.view("<u8").sort()
    return Segment(ids[order], np.concatenate([segment.conversations for segment in segments])[order], words, postings)


def _without(segment: Segment, dead: Sequence[int]) -> Segment:
    is_alive = np.ones(len(segment.ids), bool)
    is_alive[list(dead)] = False
    postings = segment.postings.view("<u8")[is_alive[segment.postings["document"]]].view(_POSTING)
    is_used = np.bincount(postings["word"], minlength=len(segment.words)) > 0
    postings["word"] = (np.cumsum(is_used, dtype=np.uint32) - 1)[postings["word"]]
    postings["document"] = (np.cumsum(is_alive, dtype=np.uint16) - 1)[postings["document"]]
    words = [segment.words[number] for number in np.flatnonzero(is_used)]
    return Segment(segment.ids[is_alive], segment.conversations[is_alive], words, postings)


def documents_with(terms: Sequence[Term], blocks: Sequence[Sequence[bytes]], dead: Sequence[int]) -> Numbers:
    """The living documents that have every term, in order. `blocks` holds, for each term, those that may hold it."""
    found = None
    for term, own in zip(terms, blocks, strict=True):
        having = [numbers for block in own if len(numbers := _having(term, block))]
        if not having:
            return np.empty(0, np.uint16)
        has_term = np.zeros(1 << 16, bool)
        has_term[np.concatenate(having)] = True
        found = has_term if found is None else found & has_term
    assert found is not None
    found[list(dead)] = False
    return np.flatnonzero(found)


def _having(term: Term, block: bytes) -> Numbers:
    words, counts, gaps, masks = _unpack(block)
    start, end = (int(counts[: bisect_left(words, bound)].sum()) for bound in (term.low, term.high))
    numbers: Numbers = np.cumsum(gaps[:end], dtype=np.uint16)[start:]
    bits = (_bit_before(term.before) if term.before else 0) | (_bit_after(term.after) if term.after else 0)
    return numbers[masks[start:end] & bits == bits] if bits else numbers


def _bit_before(word: bytes) -> int:
    return 1 << (crc32(word) & 7)


def _bit_after(word: bytes) -> int:
    """By its start alone, as a search may give no more of its last word."""
    return 256 << (crc32(word[:MIN_PREFIX_CHARACTERS]) & 7)


def _joined(postings: list[NDArray[np.void]]) -> NDArray[np.void]:
    """NumPy copies plain numbers much faster than records."""
    return np.concatenate([part.view("<u8") for part in postings]).view(_POSTING)


def _planes(numbers: NDArray[Any]) -> NDArray[np.uint8]:
    """All low bytes, then all high bytes, which compresses better than the numbers do."""
    return numbers.astype("<u2").view(np.uint8).reshape(-1, 2).T.copy()


def _unpack(block: bytes) -> tuple[list[bytes], Numbers, Numbers, Numbers]:
    """Its words, how many postings each has, the gaps between the postings' documents, and their masks."""
    data = zstd.decompress(block)
    words, postings = _BLOCK_HEADER.unpack_from(data)
    at, columns = _BLOCK_HEADER.size, []
    for length in (words, postings, postings):
        planes = np.frombuffer(data, np.uint8, 2 * length, at)
        columns.append(planes[length:].astype(np.uint16) << 8 | planes[:length])
        at += 2 * length
    return data[at:].split(), columns[0].astype(np.intp) + 1, columns[1], columns[2]
