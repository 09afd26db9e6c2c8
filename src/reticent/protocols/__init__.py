"""Recommenders with no trusted server, run as parties that exchange only bytes. See docs/protocols.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from reticent.protocols.api import Report, simulate

__all__ = ["Report", "simulate"]


def __getattr__(name: str) -> Any:
    """Imported when first used, so that the command line can read `options` and still start quickly."""
    if name in __all__:
        return getattr(import_module("reticent.protocols.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
