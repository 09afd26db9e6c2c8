"""Personal recommendations from one differentially private model file, with no history kept.

model = reticent.build("clicks.csv", catalog="articles.csv", epsilon=1.0)
model.save("site.model")
reticent.load("site.model").recommend(["a17", "a203"], n=10)
"""

from reticent.api import build, evaluate, load
from reticent.errors import BudgetError, DataError, ModelFileError, OptionError, OutputError, ReticentError
from reticent.evaluation.results import Evaluation
from reticent.models.model import Model, Recommendation
from reticent.privacy.ledger import Ledger

__version__ = "0.1.0"

__all__ = [
    "BudgetError",
    "DataError",
    "Evaluation",
    "Ledger",
    "Model",
    "ModelFileError",
    "OptionError",
    "OutputError",
    "Recommendation",
    "ReticentError",
    "build",
    "evaluate",
    "load",
]
