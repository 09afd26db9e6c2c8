"""Threads for array work, during which NumPy and SciPy release the interpreter's lock."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

# Each worker holds a block's temporary arrays, so memory grows with their number.
WORKERS = min(os.process_cpu_count() or 1, 4)


def ordered_map[In, Out](function: Callable[[In], Out], inputs: Iterable[In]) -> Iterator[Out]:
    """Never far ahead of the consumer, so that results do not pile up."""
    with ThreadPoolExecutor(WORKERS) as pool:
        yield from pool.map(function, inputs, buffersize=WORKERS)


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
