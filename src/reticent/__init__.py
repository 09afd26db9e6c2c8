"""Personal recommendations from one differentially private model file, with no history kept.

model = reticent.build("clicks.csv", catalog="articles.csv", epsilon=1.0)
model.save("site.model")
reticent.load("site.model").recommend(["a17", "a203"], n=10)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reticent.api import build, evaluate, load
from reticent.errors import (
    BudgetError,
    DataError,
    ModelFileError,
    OptionError,
    OutputError,
    ReticentError,
    ServerError,
    SharingError,
    StateError,
)
from reticent.evaluation.results import Evaluation
from reticent.models.combining import combine
from reticent.models.model import Model, Recommendation
from reticent.privacy.ledger import Ledger

if TYPE_CHECKING:
    from reticent.device.device import Device

__version__ = "0.1.0"

__all__ = [
    "BudgetError",
    "DataError",
    "Device",
    "Evaluation",
    "Ledger",
    "Model",
    "ModelFileError",
    "OptionError",
    "OutputError",
    "Recommendation",
    "ReticentError",
    "ServerError",
    "SharingError",
    "StateError",
    "build",
    "combine",
    "evaluate",
    "load",
]


def __getattr__(name: str) -> Any:
    """`Device` is imported when first used, so that loading a model stays quick."""
    if name == "Device":
        return import_module("reticent.device.device").Device
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
