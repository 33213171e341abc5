"""Merkle trees and their inclusion proofs, as RFC 9162 defines them. Pure."""

from collections.abc import Sequence
from hashlib import sha256

HASH_BYTES = 32
EMPTY_ROOT = sha256().digest()


def leaf_hash(leaf: bytes) -> bytes:
    return sha256(b"\x00" + leaf).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


class Tree:
    """Over leaves' hashes, or over the roots of subtrees that are all, but for the last, of one power of two."""

    def __init__(self, hashes: Sequence[bytes]) -> None:
        self._levels = [list(hashes)]
        while len(level := self._levels[-1]) > 1:
            unpaired = level[-1:] if len(level) % 2 else []
            self._levels.append([*map(node_hash, level[::2], level[1::2]), *unpaired])
        self.root = level[0] if level else EMPTY_ROOT

    def path(self, index: int) -> list[bytes]:
        """The hashes that lead from one of those given to the root."""
        siblings = ((level, (index >> height) ^ 1) for height, level in enumerate(self._levels))
        return [level[sibling] for level, sibling in siblings if sibling < len(level)]


def root_by_path(leaf: bytes, index: int, size: int, path: Sequence[bytes]) -> bytes | None:
    """The root that an inclusion proof leads to, or None if the path does not fit that place in a tree of that size."""
    if not 0 <= index < size:
        return None
    node, last, rest = leaf_hash(leaf), size - 1, list(path)
    while last:
        if index ^ 1 <= last:
            if not rest:
                return None
            node = node_hash(rest.pop(0), node) if index % 2 else node_hash(node, rest.pop(0))
        index, last = index >> 1, last >> 1
    return None if rest else node


def extended(frontier: Sequence[bytes], count: int, subtree: bytes) -> list[bytes]:
    """A frontier is all that a growing tree must remember: the roots of its complete subtrees, largest first.

    This adds one subtree to a frontier that stands for `count` of the same size.
    """
    *rest, last = *frontier, subtree
    while count % 2 and rest:
        last, count = node_hash(rest.pop(), last), count >> 1
    return [*rest, last]


def root_of_frontier(frontier: Sequence[bytes]) -> bytes:
    *rest, root = frontier or [EMPTY_ROOT]
    for left in reversed(rest):
        root = node_hash(left, root)
    return root
