"""A log's Merkle tree, of which one level is cached: the root of each full tile of entries.

So sealing again reads only the new entries, and a proof only its own tile and the last.
"""

from __future__ import annotations

import hmac
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Protocol

from ..backend import Backend
from ..chain import Head
from ..manifest import HASH_SIZE
from . import merkle
from .notes import Key, Seal, SealError, sign

TILE = 256
_MARK = b"tracecore tree 1\n"  # then a MAC of the rest, the hash of the last entry in a tile, and the roots


class Hashed(Protocol):
    """As much of a log as its tree needs."""

    location: str
    backend: Backend

    def head(self) -> Head:
        """Where the log ends."""

    def hash_at(self, seq: int) -> str | None:
        """The hash of one entry."""

    def hashes(self, start: int, stop: int) -> Iterator[str]:
        """The hashes of consecutive entries, whose chain is checked."""


def seal_log(log: Hashed, key: Key) -> str:
    """The seal of a log as it is now."""
    count, cached = log.head().count, log.backend.load_tree()[len(_MARK) :]
    last, tiles = "", list[bytes]()
    # Without the MAC, whoever can write to the cache could choose the root that is signed.
    if hmac.compare_digest(cached[:HASH_SIZE], _mac(key, cached[HASH_SIZE:])):
        last_hash, *tiles = _split(cached[HASH_SIZE:])
        last = last_hash.hex()
        if len(tiles) * TILE > count or log.hash_at(len(tiles) * TILE - 1) != last:
            tiles = []
    known, rest = len(tiles), list[bytes]()
    # Reading from the last entry that is known checks that the new ones follow it.
    hashes = islice(log.hashes(max(known * TILE - 1, 0), count), bool(known), None)
    while part := list(islice(hashes, TILE)):
        node = merkle.root(list(map(merkle.leaf, part)))
        if len(part) == TILE:
            tiles.append(node)
            last = part[-1]
        else:
            rest.append(node)
    if len(tiles) > known:
        content = bytes.fromhex(last) + b"".join(tiles)
        with suppress(OSError):  # a store that cannot be written to can still be sealed
            log.backend.save_tree(_MARK + _mac(key, content) + content)
    return sign(key, count, merkle.root(tiles + rest))


def inclusion_proofs(log: Hashed, seqs: Sequence[int], seal: Seal) -> list[list[bytes]]:
    """For the entry at each of these positions, the path to the sealed root."""
    if max(seqs) >= seal.count:
        raise SealError(f"entry {max(seqs)} is newer than the seal, which counts {seal.count}; seal again")
    if log.head().count >= seal.count:
        cached = _split(log.backend.load_tree()[len(_MARK) + 2 * HASH_SIZE :])[: seal.count // TILE]
        for known in (cached, []) if cached else ([],):  # the cache is right if it leads to the root
            hashes, tiles = log.hashes(len(known) * TILE, seal.count), list(known)
            while part := list(islice(hashes, TILE)):
                tiles.append(merkle.root(list(map(merkle.leaf, part))))
            if merkle.root(tiles) == seal.root and (proofs := _paths(log, seqs, seal.count, tiles)):
                return proofs
    raise SealError(f"this is not a seal of {log.location}, or the log was rewritten or cut since")


def _paths(log: Hashed, seqs: Sequence[int], count: int, tiles: list[bytes]) -> list[list[bytes]]:
    found = {}
    for tile in {seq // TILE for seq in seqs}:
        leaves = list(map(merkle.leaf, log.hashes(tile * TILE, min((tile + 1) * TILE, count))))
        if merkle.root(leaves) != tiles[tile]:
            return []
        found[tile] = leaves, merkle.path(tiles, tile)
    return [merkle.path(found[seq // TILE][0], seq % TILE) + found[seq // TILE][1] for seq in seqs]


def root_of(hashes: bytes | bytearray, count: int) -> bytes:
    """The root over the first `count` of the entries' hashes, which lie end to end."""
    end, step = count * HASH_SIZE, TILE * HASH_SIZE
    parts = (_split(bytes(hashes[start : min(start + step, end)])) for start in range(0, end, step))
    return merkle.root([merkle.root([merkle.leaf(found.hex()) for found in part]) for part in parts])


def _split(data: bytes) -> list[bytes]:
    return [data[start : start + HASH_SIZE] for start in range(0, len(data), HASH_SIZE)]


def _mac(key: Key, content: bytes) -> bytes:
    return hmac.digest(key.material, _MARK + content, "sha256")
