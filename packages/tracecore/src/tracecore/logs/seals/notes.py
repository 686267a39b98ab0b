"""Ed25519 keys, and seals as C2SP signed notes. Keys are written as Go's `sumdb/note` writes them."""

from __future__ import annotations

import os
import re
from binascii import a2b_base64, b2a_base64
from contextlib import suppress
from hashlib import sha256
from typing import Any, NamedTuple

from ...support.files import PRIVATE, sync, sync_name

MAX_SIZE = 100_000  # of a key or a seal: room for a hundred signatures
_ED25519 = b"\1"
_SECRET = "PRIVATE+KEY+"
_NAME = r"[^\s+\x00-\x1f\x7f-\x9f\ud800-\udfff]+"
_NOTE = rf"(({_NAME})\n(0|[1-9][0-9]{{0,18}})\n(\S{{44}})\n)\n((?:— {_NAME} \S+\n)+)"


class SealError(ValueError):
    """A seal or a receipt does not hold."""


class Seal(NamedTuple):
    """What `name` says of a log: its number of entries, and the root of their tree. `note` is all of it."""

    name: str
    count: int  # type: ignore[assignment]  # hides tuple.count
    root: bytes
    note: str


class Key(NamedTuple):
    """A private or a public key, with its name and its id."""

    name: str
    id: bytes
    material: bytes

    def __repr__(self) -> str:
        return f"<Key {self.name}+{self.id.hex()}>"


def keygen(name: str, path: str | os.PathLike[str]) -> str:
    """Write a new signing key to a file that only its owner can read, and give its verifier key."""
    if not re.fullmatch(_NAME, name):
        raise ValueError(
            f"{name!r} cannot name a key: use text without spaces or '+', such as example.org/log"
        )
    seed = os.urandom(32)
    public = _public_of(seed)
    label = f"{name}+{_key_id(name, public).hex()}+"
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, PRIVATE)
    except FileExistsError:
        raise FileExistsError(f"{os.fspath(path)} exists, and may be a key in use; name a new file") from None
    with open(descriptor, "wb") as file:
        file.write(f"{_SECRET}{label}{to_base64(_ED25519 + seed)}\n".encode())
        sync(file)
    sync_name(os.path.abspath(path))
    return label + to_base64(_ED25519 + public)


def signing_key(path: str | os.PathLike[str]) -> Key:
    """The key in a file that `keygen` wrote. No error shows any of it."""
    if os.fspath(path).startswith(_SECRET):
        raise ValueError("give the path of the signing key's file, not the key itself")
    text = _read(path).strip()
    key = _parse_key(text.removeprefix(_SECRET)) if text.startswith(_SECRET) else None
    if key is None or key.id != _key_id(key.name, _public_of(key.material)):
        raise ValueError(f"{os.fspath(path)} holds no signing key; give the file that keygen wrote")
    return key


def verifier_key(public: str | os.PathLike[str]) -> Key:
    """The verifier key that `keygen` gave, or the one in a file."""
    text = (_read(public) if os.path.isfile(public) else os.fspath(public)).strip()
    if text.startswith(_SECRET):
        raise ValueError("this is the signing key, which must stay secret; give the key that keygen printed")
    key = _parse_key(text)
    if key is None or key.id != _key_id(key.name, key.material):
        raise ValueError(
            "the verifier key is mistyped or cut short; give all of NAME+ID+KEY as keygen printed it"
        )
    return key


def sign(key: Key, count: int, root: bytes) -> str:
    """The seal of a tree."""
    text = f"{key.name}\n{count}\n{to_base64(root)}\n"
    signature = _ed25519().Ed25519PrivateKey.from_private_bytes(key.material).sign(text.encode())
    return f"{text}\n— {key.name} {to_base64(key.id + signature)}\n"


def note_of(seal: str | os.PathLike[str]) -> str:
    """A seal that is given as its text or as a file, without what editors and mail add to text."""
    text = seal if isinstance(seal, str) and "\n" in seal else _read(seal)
    return text.removeprefix("\ufeff").replace("\r\n", "\n").strip() + "\n"


def read_seal(note: str, key: Key | None) -> Seal:
    """What a note says. With a `key`, it must bear that one's signature; those of others are passed over."""
    found = re.fullmatch(_NOTE, note) if len(note) <= MAX_SIZE else None
    if not found or len(root := from_base64(found[4])) != 32:
        raise SealError("this is not a seal, or it was edited")
    seal = Seal(found[2], int(found[3]), root, note)
    if key is None:
        return seal
    lines = (line.split(" ") for line in found[5].splitlines())
    signed = [from_base64(signature) for _, name, signature in lines if name == key.name]
    signatures = [signature[4:] for signature in signed if signature[:4] == key.id]
    if seal.name != key.name or not signatures:
        raise SealError(f"the seal was not made with the key {key.name}+{key.id.hex()}")
    public = _ed25519().Ed25519PublicKey.from_public_bytes(key.material)
    from cryptography.exceptions import InvalidSignature

    try:
        for signature in signatures:
            public.verify(signature, found[1].encode())
    except InvalidSignature:
        raise SealError("the seal does not match its signature: one of them was edited") from None
    return seal


def to_base64(data: bytes) -> str:
    """Standard base64."""
    return b2a_base64(data, newline=False).decode()


def from_base64(text: str) -> bytes:
    """The bytes that `to_base64` spells just so; empty for any other text."""
    with suppress(ValueError, TypeError):
        if to_base64(data := a2b_base64(text)) == text:
            return data
    return b""


def _parse_key(text: str) -> Key | None:
    found = re.fullmatch(rf"({_NAME})\+([0-9a-fA-F]{{8}})\+(\S+)", text)
    if found and len(data := from_base64(found[3])) == 33 and data[:1] == _ED25519:
        return Key(found[1], bytes.fromhex(found[2]), data[1:])
    return None


def _key_id(name: str, public: bytes) -> bytes:
    return sha256(name.encode() + b"\n" + _ED25519 + public).digest()[:4]


def _public_of(seed: bytes) -> bytes:
    return bytes(_ed25519().Ed25519PrivateKey.from_private_bytes(seed).public_key().public_bytes_raw())


def _read(path: str | os.PathLike[str]) -> str:
    with open(path, "rb") as file:
        content = file.read(MAX_SIZE + 1)
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise SealError(f"{os.fspath(path)} is not UTF-8 text; have the command write it with -o") from None


def _ed25519() -> Any:
    try:
        from cryptography.hazmat.primitives.asymmetric import ed25519
    except ModuleNotFoundError as error:
        message = "seals need cryptography, which is missing: pip install cryptography, or the extra 'seal'"
        raise ModuleNotFoundError(message, name=error.name) from error
    return ed25519
