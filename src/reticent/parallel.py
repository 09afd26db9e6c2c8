"""Threads for array work, during which NumPy and SciPy release the interpreter's lock."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import TypeVar

# Each worker holds a block's temporary arrays, so memory grows with their number.
WORKERS = min(os.cpu_count() or 1, 4)

_In = TypeVar("_In")
_Out = TypeVar("_Out")


def ordered_map(function: Callable[[_In], _Out], inputs: Iterable[_In]) -> Iterator[_Out]:
    """Like `Executor.map`, but never far ahead of the consumer, so that results do not pile up."""
    with ThreadPoolExecutor(WORKERS) as pool:
        running: deque[Future[_Out]] = deque()
        for value in inputs:
            running.append(pool.submit(function, value))
            if len(running) > WORKERS:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


_holders, _lock, _limit = 0, threading.Lock(), ExitStack()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Around small matrix products among our own threads, from which BLAS's would take the cores by spinning. The
    setting is the whole process's, so the last to leave restores it."""
    from threadpoolctl import threadpool_limits

    global _holders
    with _lock:
        if not _holders:
            _limit.enter_context(threadpool_limits(1, "blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()
