"""What a log keeps of its archived entries: enough to work out their hashes again.

A bare list of hashes could be made up to suit any anchor. These must chain, so old anchors and seals hold.
"""

from __future__ import annotations

from binascii import a2b_base64, b2a_base64
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any

from .chain import Entry, link_hash

VERSION = 1
HASH_SIZE = 32
LINKS_PER_ENTRY = 8192
_LAYOUT, _LINK_SIZE = ">dH32s", 42  # the time, twice the kind's number plus `more`, and the digest


class Manifest:
    """Consecutive entries from position `start` on, without their content. The first follows `prev`.

    `to` is where they went, and is empty if they were dropped.
    """

    def __init__(
        self, start: int, prev: str, kinds: list[str], links: bytes, to: str, owner: str | None
    ) -> None:
        self.start, self.prev, self.kinds, self.links, self.to, self.owner = (
            start,
            prev,
            kinds,
            links,
            to,
            owner,
        )
        self.stop = start + len(links) // _LINK_SIZE

    @cached_property
    def hashes(self) -> bytes:
        """The entries' hashes, end to end; empty if the links make no sense."""
        from struct import iter_unpack

        found, prev = [], self.prev
        for seq, (time, code, digest) in enumerate(iter_unpack(_LAYOUT, self.links), self.start):
            if code // 2 >= len(self.kinds):
                return b""
            found.append(prev := link_hash(seq, time, self.kinds[code // 2], code % 2, prev, digest.hex()))
        return bytes.fromhex("".join(found))

    def hash_at(self, seq: int) -> str:
        """The hash of one of these entries."""
        return hash_at(self.hashes, seq - self.start)

    def body(self, stop: int | None = None) -> dict[str, Any]:
        """The manifest as the body of an entry, without what lies at or past position `stop`."""
        links = self.links if stop is None else self.links[: (stop - self.start) * _LINK_SIZE]
        place = {"v": VERSION, "start": self.start, "prev": self.prev, "to": self.to, "owner": self.owner}
        return {**place, "kinds": self.kinds, "links": b2a_base64(links, newline=False).decode()}


def manifests_of(entries: Iterator[Entry], to: str, owner: str | None) -> Iterator[Manifest]:
    """Manifests of a moderate size for consecutive entries."""
    from struct import pack

    while part := [entry.erased() for entry in islice(entries, LINKS_PER_ENTRY)]:
        kinds = {kind: 2 * number for number, kind in enumerate(dict.fromkeys(e.kind for e in part))}
        links = b"".join(pack(_LAYOUT, e.time, kinds[e.kind] + e.more, bytes.fromhex(e.digest)) for e in part)
        yield Manifest(part[0].seq, part[0].prev, list(kinds), links, to, owner)


def read_manifest(entry: Entry) -> Manifest | None:
    """What an entry of kind `ARCHIVED` says; None if it cannot be understood."""
    try:
        data = entry.data
        kinds, links = list(map(str, data["kinds"])), a2b_base64(data["links"])
        found = Manifest(data["start"], str(data["prev"]), kinds, links, str(data["to"]), data["owner"])
        sound = data["v"] == VERSION and type(found.start) is int and found.start >= 0
    except (ValueError, TypeError, LookupError, RecursionError):
        return None
    return found if sound and not len(links) % _LINK_SIZE else None


def joined_hashes(manifests: Iterable[Manifest], count: int) -> bytearray | None:
    """The hashes of the first `count` entries; None if the manifests leave some out or do not chain."""
    known = bytearray()
    for manifest in sorted(manifests, key=lambda manifest: manifest.start):
        if manifest.start >= count:
            break
        offset = manifest.start * HASH_SIZE
        overlap = known[offset : offset + len(manifest.hashes)]
        prev = hash_at(known, manifest.start - 1) if offset else ""
        if offset > len(known) or manifest.prev != prev or not manifest.hashes.startswith(overlap):
            return None
        known += manifest.hashes[len(overlap) :]
    return known[: count * HASH_SIZE] if len(known) >= count * HASH_SIZE else None


def hash_at(hashes: bytes | bytearray, index: int) -> str:
    """One of many hashes that lie end to end, in hex."""
    return hashes[index * HASH_SIZE : (index + 1) * HASH_SIZE].hex()
