"""The board for each shape."""

from __future__ import annotations

from random import Random
from typing import Any

from ..evaluate.terms import Terms
from ..problem import Problem
from ..shapes import Assign, Grid, Order, Routes
from .assign import AssignBoard
from .board import Board
from .grid import GridBoard
from .order import OrderBoard
from .routes import RoutesBoard

_BOARDS = {Grid: GridBoard, Routes: RoutesBoard, Order: OrderBoard, Assign: AssignBoard}


def board_for(problem: Problem[Any], terms: Terms, seed: int | str) -> Board[Any]:
    """A board that holds the earlier plan as far as it fits, and is filled at random otherwise."""
    make = next(board for shape, board in _BOARDS.items() if isinstance(problem.shape, shape))
    board: Board[Any] = make(problem, terms, Random(seed))
    return board
