"""What the two verbs that run for long, `search` and `plan`, have in common: workers and Ctrl-C."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import typer

from ...loading import Loader


def option(panel: str, text: str, *names: str, **more: Any) -> Any:
    """An option that the help lists under `panel`."""
    return typer.Option(*names, help=text, rich_help_panel=panel, **more)


def executor_named(loader: Loader, name: str, stack: ExitStack) -> Any:
    """The executor that `name` is, or that it returns."""
    found = loader.find(name)[1]
    return stack.enter_context(found()) if callable(found) else found


def send_by_value(loader: Loader, stack: ExitStack) -> None:
    """A worker cannot import a module that was named by its file, so its code goes with the work."""
    import cloudpickle

    for module in loader.files.values():
        cloudpickle.register_pickle_by_value(module)
        stack.callback(cloudpickle.unregister_pickle_by_value, module)


@contextmanager
def interruptible() -> Iterator[Callable[[], bool]]:
    """A function that tells whether Ctrl-C was pressed. A second press ends the command at once."""
    pressed = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield pressed.is_set
        return

    def on_interrupt(*_: object) -> None:
        pressed.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    before = signal.signal(signal.SIGINT, on_interrupt)
    try:
        yield pressed.is_set
    finally:
        signal.signal(signal.SIGINT, before)
