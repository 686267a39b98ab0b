"""The arguments of `verify` and `salvage` in both command lines, which alone load this and bring typer."""

from __future__ import annotations

from enum import Enum
from typing import Annotated

import typer


class Side(str, Enum):
    """A side of a git merge."""

    OURS = "ours"
    THEIRS = "theirs"


PublicKey = Annotated[str | None, typer.Option(metavar="KEY", help="The seal's verifier key, or its file.")]
Archives = Annotated[
    list[str] | None,
    typer.Option("--archive", metavar="STORE", help="Check its archive with it. Repeatable."),
]
DamagedStore = Annotated[str, typer.Argument(metavar="SRC", help="The damaged store. It is never changed.")]
NewStore = Annotated[str, typer.Argument(metavar="DST", help="A new or empty store, of any kind.")]
WhichSide = Annotated[Side, typer.Option(case_sensitive=False, help="Which side of a git conflict.")]
