"""What a server knows between epochs, and the model that it publishes from that."""

from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np

from reticent.aggregation.closing import enough_for_news, enough_readers
from reticent.aggregation.contributions import Contributions
from reticent.aggregation.finishing import finished
from reticent.aggregation.folding import Opened, fold
from reticent.aggregation.newcomers import on_probation
from reticent.aggregation.screening import screened
from reticent.aggregation.totals import Totals
from reticent.models.contents import Contents
from reticent.models.freshness import HOUR, is_brief
from reticent.models.links import Links
from reticent.models.listing import aged, half_life_of
from reticent.privacy.accounting import Guarantee
from reticent.privacy.curator import WHOLE_BUDGET, Curator
from reticent.privacy.obfuscation import STARS

DEFAULT_HALF_LIFE = timedelta(days=30)

_EPOCHS_TO_COMPARE, _TIME_TO_COMPARE = 2, timedelta(days=4)
_TIME_IF_UNSURE = timedelta(days=14)
_EPOCHS_OF_GRACE = 3
_SIGMAS_TO_KEEP = 3
_CENTRES_SHARE = 65
_WORTH_OF_BITS = 0.5  # of a reader by the direct channel, since few have just as many pairs as there are ones


@dataclass(frozen=True, repr=False)
class Period:
    """The circumstances of one epoch. Times are in seconds."""

    start: float
    end: float
    half_life: float
    """Of earlier epochs' weight."""
    listing: Contents | None = None


@dataclass(frozen=True, repr=False)
class Release:
    totals: Totals
    model: Contents
    """Not yet `listed`."""
    head_start: float = 0
    """While the links are those of a model from `build`, how many readers that model is still worth."""

    @classmethod
    def first(cls, guarantee: Guarantee, name: str = "default") -> Release:
        nothing = Contents(
            name=name,
            guarantee=guarantee,
            epochs=0,
            from_catalog=False,
            readers=None,
            rating_scale=None,
            items=[],
            popularity=np.zeros(0, np.float32),
            links=Links.none(),
        )
        return cls(Totals.none(), nothing)

    @property
    def recipe(self) -> str:
        """The kind of model that the epochs learn."""
        if self.model.name == "typical":
            return "popularity"
        return "default" if self.head_start else self.model.name

    def is_news(self, listing: Contents | None) -> bool:
        """Whether epochs should be short. That goes by how fast reading moves, which the first few are there to
        show, and failing that by how fast the catalogue does."""
        needed = _TIME_IF_UNSURE if self.totals.trend.is_moving else _TIME_TO_COMPARE
        is_early = self.totals.epochs < _EPOCHS_TO_COMPARE or self.totals.seconds < needed.total_seconds()
        if is_early and not self.head_start:
            return True
        if self.totals.trend.turnover is None and listing is not None:
            return is_brief(self.model.half_life if self.model.epochs else half_life_of(listing, None))
        return self.totals.trend.is_news

    def public_ids(self, listing: Contents | None) -> list[str]:
        """The items to count. One wrong catalogue must not wipe out what was learned of those that it leaves out."""
        if listing is None:
            return list(dict.fromkeys(self.totals.ids + self.model.items))
        totals = self.totals
        known = (
            totals.ids[item] for item in np.flatnonzero(totals.counts.values > _SIGMAS_TO_KEEP * totals.counts.noise)
        )
        gone = (item for item in known if item not in listing.numbers)
        return listing.items + [item for item in gone if totals.absences.get(item, 0) < _EPOCHS_OF_GRACE]

    def after(self, batch: Contributions | Opened, curator: Curator, period: Period) -> Release:
        """With one more epoch, or this very release if the epoch changes nothing."""
        if self.model.name != "typical":
            folded = self._folded(
                screened(batch, self.model) if isinstance(batch, Contributions) else batch, curator, period
            )
            return (
                folded
                if folded.totals is self.totals
                else replace(folded, model=on_probation(folded.model, self.model))
            )
        from reticent.aggregation.typical import with_centres

        assert isinstance(batch, Contributions)  # a server refuses it the split channel
        for_centres = curator.set_aside(curator.remaining * _CENTRES_SHARE // WHOLE_BUDGET)
        if (counted := self._folded(batch, curator, period)).totals is self.totals:
            return counted
        ageing, stars = 0.5 ** ((period.end - period.start) / period.half_life), counted.totals.star_shares()
        model = with_centres(
            counted.model, self.model, batch, for_centres, ageing=ageing, mean_stars=float(np.dot(stars, STARS))
        )
        return replace(counted, model=model)

    def _folded(self, batch: Contributions | Opened, curator: Curator, period: Period) -> Release:
        assert curator.guarantee  # a server never runs without privacy
        assert self.model.guarantee
        guarantee = (
            self.model.guarantee.and_also(curator.guarantee)
            if self.model.epochs or self.totals.epochs
            else curator.guarantee
        )
        name, enough = self.recipe, enough_readers(curator.guarantee)
        hours, half_lives = ((period.end - period.start) / unit for unit in (HOUR, period.half_life))
        folded = fold(
            self.totals,
            batch,
            curator,
            name,
            hours=hours,
            half_lives=half_lives,
            enough=enough,
            has_head_start=self.head_start > 0,
        )
        if folded is None:
            same = guarantee == self.model.guarantee
            return self if same else replace(self, model=replace(self.model, guarantee=guarantee))
        totals = replace(folded.totals, seconds=self.totals.seconds + period.end - period.start)
        channel = "split" if isinstance(batch, Opened) else "direct"
        is_mixed = self.model.epochs and self.model.channel != channel
        live = replace(finished(folded, name, guarantee), channel="mixed" if is_mixed else channel)
        if listing := period.listing:
            gone = batch.ids[len(listing.items) : batch.named]
            totals = replace(totals, absences={item: totals.absences.get(item, 0) + 1 for item in gone})
            live = aged(live, listing, period.end - period.start, period.end) if name == "default" else live
        head_start = 0 if totals.trend.is_news else self.head_start * folded.ageing
        on_offer = listing.items if listing else batch.ids[: batch.named]
        worth: float = live.readers or 0
        if isinstance(batch, Opened) and len(self.model.links):
            # Here pairs begin an epoch later than counts, and are noisier, so the readers behind them are what counts.
            worth = _WORTH_OF_BITS * curator.sigma(WHOLE_BUDGET) / totals.pairs.rates.noise.min(initial=np.inf)
        if not head_start or head_start * _share_among(self.model, on_offer) <= worth:
            return Release(totals, live)
        return Release(totals, _with_news(self.model, live, head_start, enough_for_news(curator.guarantee)), head_start)


def _share_among(model: Contents, ids: list[str]) -> float:
    """How much of the model's reading is of items that are still on offer."""
    places = model.places_of(ids)
    return float(model.popularity[places[places >= 0]].sum() / (model.popularity.sum() or 1))


def _with_news(built: Contents, live: Contents, head_start: float, enough: int) -> Contents:
    """A built model's noisy sums are not in its file, so its links stay put. Popularity moves as far as the live
    readers outweigh it, and an item that it never saw gets as much of its live popularity as is more than noise."""
    readers, places = live.readers or 0, built.places_of(live.items)
    new = np.flatnonzero(places < 0)
    joined = replace(
        built.take(np.append(np.arange(len(built.items)), places[new])),
        items=built.items + [live.items[item] for item in new],
        guarantee=live.guarantee,
        channel=live.channel,
        epochs=live.epochs + 1,
        half_life=live.half_life or built.half_life,
    )
    places[new] = len(built.items) + np.arange(len(new))
    popularity, seen = (
        joined.popularity.copy(),
        live.popularity * (max(float(built.popularity.sum()), 1) / max(float(live.popularity.sum()), 1)),
    )
    trust = min(readers / enough, 1) ** 2
    weights = np.where(popularity[places] > 0, trust * readers / (readers + head_start), trust)
    popularity[places] += weights * (seen - popularity[places])
    return joined.with_popularity(popularity)
