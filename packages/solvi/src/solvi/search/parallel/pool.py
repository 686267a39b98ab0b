"""The workers of a parallel search, behind one interface: our own processes, or the caller's executor."""

from __future__ import annotations

import multiprocessing
import os
import sys
import threading
import uuid
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from typing import Any, Protocol

from ...support.wording import error_text
from ..evaluate.sieve import Judging
from . import shipping
from .worker import Done, Raised, Share, forget, ignore_interrupts, ready, walk_pickled, walk_share


class DaskClient(Protocol):
    """What is used of a `distributed.Client`."""

    def get_executor(self, **options: Any) -> Executor:
        """The client as an executor."""


Pool = Executor | DaskClient


class Workers:
    """Takes shares and returns futures. `size` is how many it works on at once."""

    def __init__(self, judging: Judging, workers: int | None, executor: Pool | None) -> None:
        executor = None if executor is None else as_executor(executor)
        self.judging, self.ours = judging, executor is None
        self.size = workers or size_of(executor)
        self.in_process = isinstance(executor, ThreadPoolExecutor)
        self.token = uuid.uuid4().hex
        self.problem = b"" if self.in_process else _pickled(judging.problem, self.token)
        ready[self.token] = judging
        self.executor: Executor = executor or new_pool(self.size)
        self.unacquainted = self.size  # shares still to send with the problem attached

    def submit(self, share: Share) -> Future[Any]:
        """Start a share. If that fails, the future holds the reason."""
        if self.in_process:
            task: tuple[Any, ...] = (walk_share, self.judging, share)
        else:
            task = (
                walk_pickled,
                self.token,
                self.problem if self.unacquainted > 0 else None,
                _pickled(share, self.token),
            )
            self.unacquainted = max(0, self.unacquainted - 1)
        try:
            return self.executor.submit(*task)
        except Exception as error:  # a broken or closed executor
            failed: Future[Any] = Future()
            failed.set_exception(error)
            return failed

    def result(self, future: Future[Any]) -> Done | Raised | None:
        """What came of a share; None if it must be sent again. Raises if the worker was lost."""
        result: Done | Raised | None = future.result() if self.in_process else shipping.loads(future.result())
        self.unacquainted += result is None
        return result

    def gone(self) -> str | None:
        """Why no share under way can come back, if that is so."""
        return why_gone(self.executor)

    def replace_lost(self) -> None:
        """One dead process breaks a whole pool, so start another if it is ours."""
        if self.ours:
            self.executor.shutdown(wait=True)
            self.executor = new_pool(self.size)
        self.unacquainted = self.size

    def close(self, wait: bool) -> None:
        """Let our own workers go."""
        forget(self.token)
        if self.ours:
            self.executor.shutdown(wait=wait)


def as_executor(executor: object) -> Executor:
    """The caller's `executor=`, a `concurrent.futures` executor or a Dask client, as an Executor."""
    if hasattr(executor, "get_executor"):
        executor = executor.get_executor(pure=False)
    if not isinstance(executor, Executor):
        raise TypeError(
            f"executor must be a concurrent.futures executor or a Dask client, not {type(executor).__name__}"
        )
    return executor


def new_pool(size: int) -> Executor:
    """Start `size` worker processes, which leave Ctrl-C to the process that leads them."""
    # Forking saves each worker a third of a second of imports, but is safe only without other threads.
    if sys.platform == "linux" and threading.active_count() == 1:
        return ProcessPoolExecutor(size, multiprocessing.get_context("fork"), initializer=ignore_interrupts)
    import loky

    pool: Executor = loky.ProcessPoolExecutor(size, initializer=ignore_interrupts)
    return pool


def size_of(executor: Executor | None) -> int:
    """How many tasks an executor runs at once. None says so publicly, so `workers=` overrides this guess."""
    if (client := getattr(executor, "_client", None)) is not None:  # Dask's
        return max(1, sum(client.nthreads().values()))
    return getattr(executor, "_max_workers", None) or os.cpu_count() or 1


def why_gone(executor: Executor) -> str | None:
    """Why a Dask executor can do no more work, or None. Without its scheduler, its futures never finish."""
    client = getattr(executor, "_client", None)
    if client is None or client.status == "running":
        return None
    return "the Dask client is closed or has lost its scheduler"


def _pickled(value: object, search: str) -> bytes:
    try:
        return shipping.dumps(value, search)
    except Exception as error:
        raise TypeError(
            f"the search cannot be sent to other processes ({error_text(error)}); "
            "open locks, files and connections inside the parts, or pass executor=ThreadPoolExecutor()"
        ) from error
