"""How exposed each profile of a social network is, and which change lowers that most."""

from reticent.exposure.methods import METHODS
from reticent.exposure.result import Exposure
from reticent.exposure.run import score_profiles

__all__ = ["METHODS", "Exposure", "score_profiles"]
