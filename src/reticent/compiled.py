"""Numba, for the few loops that arrays cannot express. A module that imports this is itself imported late."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

_Function = TypeVar("_Function", bound=Callable[..., Any])


def compiled(function: _Function, signature: object = None, **options: Any) -> _Function:
    """It releases the interpreter's lock, so that `parallel.ordered_map` can run it on every core."""
    try:
        return cast(_Function, njit(signature, cache=True, nogil=True, **options)(function))
    except (RuntimeError, OSError):  # no folder for the cache can be written
        return cast(_Function, njit(signature, nogil=True, **options)(function))


def vectorised(function: _Function) -> _Function:
    """`compiled`, and free to take sums in any order."""
    return compiled(function, fastmath={"reassoc", "contract", "nsz"}, error_model="numpy")
