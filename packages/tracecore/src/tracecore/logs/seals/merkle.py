"""The Merkle tree of RFC 6962, over hashes alone."""

from __future__ import annotations

from collections.abc import Sequence
from hashlib import sha256


def leaf(entry_hash: str) -> bytes:
    """The node for an entry, whose leaf is its `hash` field as ASCII."""
    return sha256(b"\0" + entry_hash.encode()).digest()


def root(nodes: Sequence[bytes]) -> bytes:
    """The root above the nodes of one level."""
    while len(nodes) > 1:
        nodes = _level_above(nodes)
    return nodes[0] if nodes else sha256().digest()


def path(nodes: Sequence[bytes], index: int) -> list[bytes]:
    """The siblings on the way from one of these nodes to their root, lowest first."""
    siblings = []
    while len(nodes) > 1:
        if index ^ 1 < len(nodes):
            siblings.append(nodes[index ^ 1])
        nodes, index = _level_above(nodes), index // 2
    return siblings


def root_by_path(node: bytes, index: int, size: int, siblings: Sequence[bytes]) -> bytes | None:
    """The root that a path leads to; None if it is no path for this place in a tree of this size."""
    if not 0 <= index < size:
        return None
    left = list(reversed(siblings))
    while size > 1:
        if index ^ 1 < size:
            if not left:
                return None
            node = _parent(left.pop(), node) if index % 2 else _parent(node, left.pop())
        index, size = index // 2, (size + 1) // 2
    return None if left else node


def _level_above(nodes: Sequence[bytes]) -> list[bytes]:
    """A last node without a sibling moves up as it is, which gives the RFC's split at a power of two."""
    return [*map(_parent, nodes[::2], nodes[1::2]), *nodes[len(nodes) // 2 * 2 :]]


def _parent(left: bytes, right: bytes) -> bytes:
    return sha256(b"\1" + left + right).digest()
