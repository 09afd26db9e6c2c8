"""How each model scores on the reader's side."""

from collections.abc import Callable

from reticent.models.content import Content
from reticent.models.contents import Contents
from reticent.models.daily_learner import DailyLearner
from reticent.models.features import Features
from reticent.models.groups import ByGroups
from reticent.models.hybrid import Hybrid
from reticent.models.methods.scorer import ByMethod
from reticent.models.neighbours import Neighbours
from reticent.models.newsweeder import NewsWeeder
from reticent.models.ranking import Scorer

_BY_CONTENT: dict[str, Callable[[Features, int], Scorer]] = {
    "content": Content,
    "daily-learner": DailyLearner,
    "newsweeder": NewsWeeder,
}


def scorer_for(model: Contents, neighbours: Neighbours) -> Scorer | None:
    """`None` if popularity, links and follows are all that there is to go by."""
    if model.features and model.name == "default":
        return Hybrid(neighbours, model.features, model.freshness)
    if model.features and model.name in _BY_CONTENT:
        return _BY_CONTENT[model.name](model.features, len(model.items))
    if model.groups and len(model.groups.items):
        return ByGroups(model.groups, model.popularity)
    if (method := model.ranking) and len(method.items):
        return ByMethod(method, model.popularity)
    return None
