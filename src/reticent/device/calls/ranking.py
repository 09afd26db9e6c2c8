"""Lists for the reader. None of these makes a request."""

from typing import TYPE_CHECKING, Any

from reticent.models.model import Recommendation

if TYPE_CHECKING:
    pass

from reticent.device.calls.base import Base


class RankingCalls(Base):
    def recommend(self, n: int = 10, **options: Any) -> list[Recommendation]:
        """As `Model.recommend`, for this history. It makes no request, and gives nothing until there is a model."""
        with self._open() as profile:
            model, interests = profile.model, profile.interests()
        history = {item: interest.rating if interest.is_like else 0 for item, interest in interests.items()}
        return model.recommend(history, n, **options) if model else []
