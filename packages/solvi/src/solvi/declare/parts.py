"""A part: one function of a catalog, with what its signature and options declare."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable, Mapping
from functools import partial
from types import FrameType, FunctionType
from typing import TYPE_CHECKING, Any, get_type_hints

from tracecore import digest, fingerprint

from .outputs import PLAIN_TYPES, WRAPPERS
from .typed import FactType, fact_type, return_type

if TYPE_CHECKING:
    from .pieces import Sweep
    from .views import View

_TAKES_ANY_NUMBER = 0x04 | 0x08  # the code flags of *args and **kwargs


class Part:
    """A function that sets the fact `name` from the facts `inputs`.

    `kind` is "fn", "check", "cost", "extract" or "rule". `call` takes the inputs' values in order.
    A part with `each` has a `sweep`, which runs the function on every piece of a plan.

    `has_demands` tells whether an output must do more than fit its annotation. An output whose type is in
    `as_is` becomes the fact with no further look; the engine and its generated code all go by that.
    """

    def __init__(
        self,
        kind: str,
        fn: Callable[..., Any],
        *,
        question: str | None = None,
        hard: bool = False,
        then: Mapping[str, Any] | None = None,
        source: str | None = None,
        exact: bool | None = None,
        validate: Callable[[Any], Any] | None = None,
        options: Any = None,
        min_confidence: float | None = None,
        model: Any = None,
        provenance: str | None = None,
        timeout: float | None = None,
        blocking: bool = False,
        cost: float | None = None,
        each: View | None = None,
    ) -> None:
        if not callable(fn) or not hasattr(fn, "__name__"):
            raise TypeError(f"a {kind} must be a function with a name, not {fn!r}; pass options by keyword")
        if not isinstance(then or {}, Mapping):
            raise TypeError(f"{fn.__name__}: then maps questions to answers, as in then={{'book': {then!r}}}")
        self.kind, self.fn, self.question = kind, fn, question
        self.name: str = f"answer:{question}" if kind == "rule" else fn.__name__
        self.hard, self.then = hard, dict(then or {})
        self.exact = model is not None if exact is None else exact
        self.must_quote = bool(exact)
        self.validate, self.min_confidence = validate, min_confidence
        self.options = None if options is None else list(options)
        demands = (validate, options, min_confidence)
        self.has_demands = self.must_quote or any(demand is not None for demand in demands)
        self.as_is: frozenset[type] = frozenset()
        self.model, self.provenance = model, provenance
        self.timeout, self.blocking, self.cost = timeout, blocking, cost
        positional, keywords, self.annotations = _signature(fn)
        self.sweep = None if each is None else _sweep(kind, fn, each)
        if self.sweep:
            # The label and the piece are no facts, so their annotations get names that no fact has.
            renamed = {name: f"piece {name}" for name in (*positional, *keywords)[:2]}
            self.annotations = {renamed.get(n, n): a for n, a in self.annotations.items() if n != "return"}
            positional, keywords = self.sweep.inputs, ()
        self.inputs = (*positional, *keywords)
        self.types: dict[str, FactType | None] = {}
        self.returns: FactType | None = None  # the check on what the function returns
        self._unresolved = self._resolve(_enclosing_names(fn, self.annotations))
        self.source = source or self._text_input()
        if self.source and self.source not in self.inputs:
            self.inputs += (self.source,)
        plain = len(positional) == len(self.inputs)
        self.call = self.sweep or (fn if plain else partial(_call, fn, len(positional), keywords))

    def __repr__(self) -> str:
        return f"<{'hard ' * self.hard}{self.kind} {self.name}({', '.join(self.inputs)})>"

    def finish_types(self) -> None:
        """Resolve annotations that name something defined after the function."""
        if self._unresolved:
            for name in self._resolve({}):
                warnings.warn(
                    f"{self.name}: cannot resolve the annotation {self.annotations[name]!r} of {name!r}, so "
                    "it is not checked; import the type at run time",
                    stacklevel=2,
                )
            self._unresolved = []

    def fingerprint(self) -> str:
        """A digest of the part's declarations, code and constants."""
        declared = [self.kind, self.name, self.inputs, self.hard, self.source, self.exact, self.must_quote]
        declared += [self.then, self.options, self.min_confidence, self.provenance]
        # The code shows how an annotation is spelled, not what its names stand for.
        declared += [kind.fingerprint() for kind in self.types.values() if kind]
        if self.sweep:
            view = self.sweep.view
            declared += [view.kind, view.by and fingerprint(view.by)]
        return digest([declared, fingerprint(self.fn), self.validate and fingerprint(self.validate)])

    def model_identity(self) -> dict[str, str] | None:
        """The `type`, `id` and `fp` of the model behind this part, as they are now."""
        model = self.model
        if model is None:
            return None
        kind = type(model).__name__
        if isinstance(model, str):
            return {"type": kind, "id": model, "fp": digest(model)}
        if callable(getattr(model, "fingerprint", None)):
            fp = str(model.fingerprint())
        elif getattr(model, "version", None) is not None:
            fp = digest(str(model.version))
        else:
            fp = f"unversioned:{kind}"
        name = getattr(model, "model_id", None) or getattr(model, "name", None) or kind
        return {"type": kind, "id": str(name), "fp": fp}

    def _resolve(self, local_names: dict[str, Any]) -> list[str]:
        """Turn annotations into checks; return the names of those that cannot be evaluated yet."""
        unresolved = []
        for name, annotation in self.annotations.items():
            if name in self.types:
                continue
            try:
                annotation = _evaluate(annotation, self.fn, local_names)
            except (NameError, AttributeError, TypeError, SyntaxError):
                unresolved.append(name)
                continue
            self.annotations[name] = annotation
            self.types[name] = (return_type if name == "return" else fact_type)(annotation)
        self.returns = self.types.get("return")
        self.as_is = self._types_taken_as_is()
        return unresolved

    def _types_taken_as_is(self) -> frozenset[type]:
        if self.has_demands:
            return frozenset()
        if self.returns is None:
            return frozenset({bool}) if self.kind == "check" else PLAIN_TYPES
        exact = self.returns.exact
        if exact is None or issubclass(exact, WRAPPERS) or (self.kind == "check" and exact is not bool):
            return frozenset()
        return frozenset({exact})

    def _text_input(self) -> str | None:
        """The fact that this part's quotes point into."""
        texts = [name for name in self.inputs if self.annotations.get(name) is str]
        for found in (["doc"] * ("doc" in self.inputs), self.inputs, texts):
            if len(found) == 1:
                return found[0]
        if self.kind == "extract":
            raise ValueError(f"extract {self.name!r} could quote any of {list(self.inputs)}; pass source=")
        return None


def _call(fn: Callable[..., Any], positional: int, keywords: tuple[str, ...], *values: Any) -> Any:
    return fn(*values[:positional], **dict(zip(keywords, values[positional:], strict=False)))


def _sweep(kind: str, fn: Callable[..., Any], view: View) -> Sweep:
    from .pieces import Sweep
    from .views import View

    if not isinstance(view, View):
        raise TypeError(f'{fn.__name__}: each takes a view, as in each=rows("plan"), not {view!r}')
    by, by_reads = _after_two(view.by, "an item and its value") if view.by else (None, ())
    return Sweep(view, kind == "check", *_after_two(fn, "a piece's label and the piece"), by, by_reads)


def _after_two(fn: Callable[..., Any], what: str) -> tuple[Callable[..., Any], tuple[str, ...]]:
    """The function as one that takes all by position, and the facts it reads after its first two values."""
    positional, keywords, _ = _signature(fn)
    names = (*positional, *keywords)
    if len(names) < 2:
        raise TypeError(f"{getattr(fn, '__name__', fn)} must take {what} as its first two parameters")
    return partial(_call, fn, len(positional), keywords) if keywords else fn, names[2:]


def _signature(fn: Any) -> tuple[tuple[str, ...], tuple[str, ...], dict[str, Any]]:
    """The parameters to pass by position, those to pass by name, and the annotations."""
    # A plain function is read without `inspect`, whose import a hook would wait for.
    plain = type(fn) is FunctionType and not {"__wrapped__", "__signature__"} & vars(fn).keys()
    if plain and not fn.__code__.co_flags & _TAKES_ANY_NUMBER:
        count, names = fn.__code__.co_argcount, fn.__code__.co_varnames
        return names[:count], names[count : count + fn.__code__.co_kwonlyargcount], dict(fn.__annotations__)
    import inspect

    signature = inspect.signature(fn)
    parameters = signature.parameters.values()
    if any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in parameters):
        raise ValueError(f"{fn.__name__} takes *args or **kwargs; name each fact it reads as a parameter")
    annotations = {**{p.name: p.annotation for p in parameters}, "return": signature.return_annotation}
    return (
        tuple(p.name for p in parameters if p.kind is p.POSITIONAL_ONLY),
        tuple(p.name for p in parameters if p.kind is not p.POSITIONAL_ONLY),
        {name: annotation for name, annotation in annotations.items() if annotation is not signature.empty},
    )


def _module_names(fn: Any) -> dict[str, Any]:
    while hasattr(fn, "__wrapped__"):
        fn = fn.__wrapped__
    return getattr(fn, "__globals__", {})


def _enclosing_names(fn: Any, annotations: dict[str, Any]) -> dict[str, Any]:
    """The local names around `fn`'s definition, which postponed annotations may use."""
    names: dict[str, Any] = {}
    if annotations and "<locals>" in (qualname := getattr(fn, "__qualname__", "")):
        frame: FrameType | None = sys._getframe()  # noqa: SLF001  # `inspect` is too slow to import
        while frame := frame and frame.f_back:
            if f"{frame.f_code.co_name}.<locals>" in qualname and frame.f_globals is _module_names(fn):
                names = {**frame.f_locals, **names}
    return names


def _evaluate(annotation: Any, fn: Any, local_names: dict[str, Any]) -> Any:
    def holder() -> None: ...

    holder.__annotations__ = {"it": annotation}
    return get_type_hints(holder, _module_names(fn), local_names, include_extras=True)["it"]
