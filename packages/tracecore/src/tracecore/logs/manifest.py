"""What a log keeps of its archived entries: their hashes, by which old anchors and seals still hold."""

from __future__ import annotations

from binascii import a2b_base64, b2a_base64
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from .chain import Entry

VERSION = 1
HASH_SIZE = 32
HASHES_PER_ENTRY = 16_384


class Manifest(NamedTuple):
    """The hashes of consecutive archived entries, from position `start` on."""

    start: int
    hashes: bytes
    to: str  # where the entries went
    owner: str | None

    @property
    def stop(self) -> int:
        """The position after the last."""
        return self.start + len(self.hashes) // HASH_SIZE

    def hash_at(self, seq: int) -> str:
        """The hash of one of these entries."""
        return hash_at(self.hashes, seq - self.start)

    def bodies(self) -> Iterator[dict[str, Any]]:
        """The manifest as the bodies of entries, each of a moderate size."""
        for first in range(0, self.stop - self.start, HASHES_PER_ENTRY):
            part = self.hashes[first * HASH_SIZE : (first + HASHES_PER_ENTRY) * HASH_SIZE]
            hashes = b2a_base64(part, newline=False).decode()
            yield {
                "v": VERSION,
                "start": self.start + first,
                "to": self.to,
                "owner": self.owner,
                "hashes": hashes,
            }


def read_manifest(entry: Entry) -> Manifest | None:
    """What an entry of kind `ARCHIVED` says; None if it cannot be understood."""
    try:
        data = entry.data
        found = Manifest(data["start"], a2b_base64(data["hashes"]), str(data["to"]), data["owner"])
        sound = data["v"] == VERSION and type(found.start) is int and found.start >= 0
    except (ValueError, TypeError, LookupError, RecursionError):
        return None
    return found if sound and not len(found.hashes) % HASH_SIZE else None


def joined_hashes(manifests: Iterable[Manifest], count: int) -> bytearray | None:
    """The hashes of the first `count` entries; None if the manifests leave some out or disagree."""
    known = bytearray()
    for manifest in sorted(manifests, key=lambda manifest: manifest.start):
        if manifest.start >= count:
            break
        offset = manifest.start * HASH_SIZE
        overlap = known[offset : offset + len(manifest.hashes)]
        if offset > len(known) or not manifest.hashes.startswith(overlap):
            return None
        known += manifest.hashes[len(overlap) :]
    return known[: count * HASH_SIZE] if len(known) >= count * HASH_SIZE else None


def hash_at(hashes: bytes | bytearray, index: int) -> str:
    """One of many hashes that lie end to end, in hex."""
    return hashes[index * HASH_SIZE : (index + 1) * HASH_SIZE].hex()
