"""Tests, written as source, that a value already is what its annotation says, down to the last item.

pydantic would only make an equal copy of such a value. The tests cover scalars and tuples, which cannot be
changed, so nobody can tell the value from its copy. Whatever fails a test goes to pydantic as usual.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from types import UnionType
from typing import Any, Union, get_args, get_origin

from ...declare.typed import FactType
from ...support.source import Source

MAX_TESTS = 8  # of items, in a tuple of fixed length; pydantic is as quick with more
MAX_LENGTH = 64  # from which a node goes to pydantic; each length below it takes a function of its own
_SCALARS = (int, float, str, bool, bytes)


def exact_test(annotation: Any, value: str) -> str | None:
    """A condition that holds only if the expression `value` is exact. None if the annotation has none."""
    origin, members = get_origin(annotation), get_args(annotation)
    if annotation is None or annotation is type(None):
        return f"{value} is None"
    if any(annotation is scalar for scalar in _SCALARS):
        return f"type({value}) is {annotation.__name__}"
    if origin is tuple and members:
        tests = [exact_test(member, f"{value}[{place}]") for place, member in enumerate(members)]
        tests = [f"type({value}) is tuple", f"len({value}) == {len(members)}", *tests]
        joint = " and "
    elif origin is Union or origin is UnionType:  # pydantic prefers the member that fits exactly
        tests, joint = [exact_test(member, value) for member in members], " or "
    else:
        return None
    test = f"({joint.join(filter(None, tests))})"
    return test if all(tests) and test.count(" is ") <= MAX_TESTS else None


ChildrenTest = Callable[[object, Any], "ChildrenTest | None"]
"""`test(children, node)` gives None unless all the children are exact, and else the test for their own."""


class Extensions:
    """For nodes of type `tuple[T, ...]`, tests that all the children of a node are exact.

    A tree that builds its candidates step by step gives children like `(*node, step)`. All but their last
    items are the very objects that the node holds, and seeing that is quicker than looking at their types.
    """

    def __init__(self, last_is_exact: str) -> None:
        source = Source()
        source.emit("def is_exact(last):", f"    return {last_is_exact}")
        self._last_is_exact, self._is_exact = last_is_exact, source.function("is_exact")
        # By the length of a node that is known to be exact. Each is written when it is first called.
        self._tests: list[Any] = [*[self._write_test] * MAX_LENGTH, None]

    def of_any_node(self, children: object, node: object) -> ChildrenTest | None:
        """The test for a node of which nothing is known."""
        if type(node) is not tuple or len(node) >= MAX_LENGTH:
            return None
        following: ChildrenTest | None = self._tests[len(node)](children, node)
        return following if following and all(map(self._is_exact, node)) else None

    def _write_test(self, children: object, node: tuple[object, ...]) -> ChildrenTest | None:
        source, places = Source(), range(len(node))
        text = _EXTEND.format(
            node=", ".join(f"n{place}" for place in places),
            start="".join(f"c{place}, " for place in places),
            same="".join(f"c{place} is n{place} and " for place in places),
            last_is_exact=self._last_is_exact,
            following=len(node) + 1,
        )
        source.emit(text)
        test: ChildrenTest = source.function("extend", tests=self._tests)
        self._tests[len(node)] = test
        return test(children, node)


_EXTEND = """
def extend(children, node):
    if type(children) is not list:
        return None
    [{node}] = node
    try:
        for child in children:
            if type(child) is tuple:
                [{start}last] = child
                if {same}{last_is_exact}:
                    continue
            return None
    except ValueError:  # a child has another length
        return None
    return tests[{following}]
"""


@lru_cache(maxsize=64)
def extensions_of(kind: FactType) -> Extensions | None:
    """The tests for children of this type, if it is one that has them."""
    members = get_args(kind.annotation)
    if get_origin(kind.annotation) is not tuple or members[1:] != (...,):
        return None
    last_is_exact = exact_test(members[0], "last")
    return None if last_is_exact is None else Extensions(last_is_exact)
