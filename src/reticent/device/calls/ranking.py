"""Lists for the reader, and how the reader steers them. None of these makes a request."""

from typing import Any

from reticent.device.calls.base import Base, yes_or_no
from reticent.device.events import item_id
from reticent.device.interest import interests
from reticent.device.naming import public_id
from reticent.device.steering import critiques, lists, sections
from reticent.device.steering.critiques import Critique, Found
from reticent.device.steering.reader import Reader
from reticent.device.steering.settings import Steering
from reticent.device.steering.stereotypes import Traits
from reticent.device.steering.terms import term, words
from reticent.errors import OptionError, StateError
from reticent.models.model import Recommendation, page_ranks
from reticent.models.request import Id, Ids, id_texts
from reticent.privacy.obfuscation import STARS


class RankingCalls(Base):
    def recommend(
        self,
        n: int = 10,
        *,
        page: int = 1,
        allow: Ids | None = None,
        deny: Ids | None = None,
        categories: Ids | None = None,
        include_seen: bool = False,
        reading: Id | None = None,
    ) -> list[Recommendation]:
        """As `Model.recommend`, for this history and steering. It gives nothing until there is a model.

        `reading` is the page that the list is for. What is like it comes first, and it is not recorded.
        """
        if (reader := self._reader()) is None:
            return []
        item = None if reading is None else public_id(item_id(reading), reader.model.contents)
        return lists.recommend(reader, lists.Request(*_page(n, page), allow, deny, categories, include_seen, item))

    def predict(self, items: Ids) -> list[float]:
        """As `Model.predict`: the ratings that this reader would give, or if the model predicts none, its scores."""
        if (reader := self._reader()) is None:
            raise StateError("There is no model yet. Call sync first.")
        contents, wanted = reader.model.contents, id_texts(items)
        history = reader.history()
        if contents.predictor and contents.predicts_ratings:
            stars = {item: each.rating for item, each in interests(reader.events, reader.now).items()}
            low, high = contents.predictor.ends.tolist()
            history = {
                item: low + (high - low) * (rating - STARS[0]) / (STARS[-1] - STARS[0])
                for item, rating in stars.items()
            }
        return reader.model.predict(history, [public_id(item_id(item), contents) for item in wanted])

    def like_this(
        self,
        item: Id,
        *but: str,
        after: Found | None = None,
        n: int = 10,
        page: int = 1,
        allow: Ids | None = None,
        deny: Ids | None = None,
        categories: Ids | None = None,
    ) -> Found:
        """What is like `item`, but "cheaper", "newer", "without wool" and so on. It stores nothing.

        The critiques of the result `after` hold too. If nothing meets them all the oldest go, and `.note` says so.
        """
        if not isinstance(after, Found | None) or not all(isinstance(change, str) for change in but):
            raise OptionError("Each critique must be text, and after an earlier result of like_this.")
        if (reader := self._reader()) is None:
            return Found([], [], [])
        example = public_id(item_id(item), reader.model.contents)
        made = [*(() if after is None else after.critiques), *(Critique(example, change) for change in but)]
        return critiques.like_this(reader, example, made, lists.Request(*_page(n, page), allow, deny, categories))

    def sections(self) -> list[str]:
        """The site's categories that have anything to show, by this reader's interest."""
        return [] if (reader := self._reader()) is None else sections.sections(reader)

    def traits(self) -> Traits:
        """What the stereotypes, answers and feedback come to: for each facet, its `.value` and `.because`."""
        with self._open() as profile:
            contents = profile.model.contents if profile.model else None
            return self._stereotypes.traits(profile.steering, profile.events(), contents)

    @property
    def steering(self) -> Steering:
        with self._open() as profile:
            return profile.steering

    def steer(self, **changes: Any) -> None:
        """Change some fields of the `Steering`."""
        with self._open() as profile:
            steering = profile.steering.changed(**changes)
            if "about" in changes and steering.about and not self._stereotypes:
                raise OptionError("about needs the site's stereotypes. Give them with Device(..., stereotypes=...).")
            profile.steer(steering)

    def follow(self, publisher: str, on: bool = True) -> None:
        name = term(publisher, "publishers")
        with self._open() as profile:
            others = [each for each in profile.steering.publishers if words(each) != words(name)]
            profile.steer(profile.steering.changed(publishers=[*others, name] if yes_or_no(on) else others))

    def _reader(self) -> Reader | None:
        with self._open() as profile:
            model, events, steering = profile.model, profile.events(), profile.steering
        if model is None:
            return None
        traits = self._stereotypes.traits(steering, events, model.contents)
        return Reader(model, events, steering, traits, profile.now, profile.choices.secret)


def _page(n: int, page: int) -> tuple[int, int]:
    page_ranks(n, page)
    return int(n), int(page)
