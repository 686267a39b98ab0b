"""Arithmetic over beliefs, such as `{price} * {order}.qty`, evaluated without running any code.

`program` turns a formula into instructions for a stack, with the functions of `functions`. `run` computes
it, and `analysis` reads off what strict checking needs: its literals, and the scale of its result.
"""

from .functions import FUNCTIONS
from .program import formula_keys
from .run import evaluate, reproduces

__all__ = ["FUNCTIONS", "evaluate", "formula_keys", "reproduces"]
