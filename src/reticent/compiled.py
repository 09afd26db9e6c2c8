"""Numba, for the few loops that arrays cannot express. A module that imports this is itself imported late."""

from collections.abc import Callable
from typing import Any, cast

from numba import njit


def compiled[Function: Callable[..., Any]](function: Function, signature: object = None, **options: Any) -> Function:
    """It releases the interpreter's lock, so that `parallel.ordered_map` can run it on every core."""
    try:
        return cast(Function, njit(signature, cache=True, nogil=True, **options)(function))
    except RuntimeError, OSError:  # no folder for the cache can be written
        return cast(Function, njit(signature, nogil=True, **options)(function))


def vectorised[Function: Callable[..., Any]](function: Function) -> Function:
    """`compiled`, and free to take sums in any order."""
    return compiled(function, fastmath={"reassoc", "contract", "nsz"}, error_model="numpy")
