"""Fake accounts: add them to a table of ratings, and find them in one."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reticent.shilling.options import AttackPlan

if TYPE_CHECKING:
    from reticent.shilling.api import Attack, Detection, attack, detect, inject

__all__ = ["Attack", "AttackPlan", "Detection", "attack", "detect", "inject"]


def __getattr__(name: str) -> Any:
    """Imported when first used, so that the command line can read `options` and still start quickly."""
    if name in __all__:
        return getattr(import_module("reticent.shilling.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
