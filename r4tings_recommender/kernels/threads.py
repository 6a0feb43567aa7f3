"""A thread pool over kernels, with BLAS held to one thread for just as long as they run."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

_budget = ContextVar("threads", default=1)
_controller = cache(ThreadpoolController)


class _BlasLimit:
    """Counts its holders, since parallel fits end in any order and the setting is process-wide."""

    def __init__(self) -> None:
        self.lock, self.holders, self.undo = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self.lock:
            if not self.holders:
                self.undo.enter_context(_controller().limit(limits=1, user_api="blas"))
            self.holders += 1

    def __exit__(self, *error: object) -> None:
        with self.lock:
            self.holders -= 1
            if not self.holders:
                self.undo.close()


_blas_limit = _BlasLimit()


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    """Inside this, `parallel` runs on `count` threads."""
    token = _budget.set(count)
    try:
        with _blas_limit:
            yield
    finally:
        _budget.reset(token)


def thread_count() -> int:
    return _budget.get()


def parallel(function: Callable[[T], R], work: Iterable[T]) -> list[R]:
    """Like `map`. A call made inside another runs on that one's thread."""
    jobs = list(work)
    if min(len(jobs), thread_count()) < 2:
        return [function(job) for job in jobs]
    with ThreadPoolExecutor(min(len(jobs), thread_count())) as pool:
        return list(pool.map(function, jobs))


def slices(length: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]
