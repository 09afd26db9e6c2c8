"""What a server knows between epochs, and the model that it publishes from that."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from reticent.aggregation.contributions import Contributions
from reticent.aggregation.folding import fold
from reticent.aggregation.totals import Totals
from reticent.data.catalog import Catalog
from reticent.models.contents import Contents
from reticent.models.links import Links
from reticent.privacy.accounting import Guarantee
from reticent.privacy.curator import Curator


@dataclass(frozen=True, repr=False)
class Release:
    totals: Totals
    model: Contents
    head_start: float = 0
    """While the links are those of a model from `build`, how many readers that model is still worth."""

    @classmethod
    def first(cls, guarantee: Guarantee) -> "Release":
        return cls(Totals.none(), _model([], np.zeros(0, np.float32), Links.none(), guarantee, epochs=0, readers=None))

    def after(self, batch: Contributions, curator: Curator, *, half_lives: float, enough: int) -> "Release":
        """With one more epoch, or this very release if the epoch changes nothing."""
        assert curator.guarantee  # a server never runs without privacy
        assert self.model.guarantee
        guarantee = self.model.guarantee.and_also(curator.guarantee) if self.model.epochs else curator.guarantee
        folded = fold(self.totals, batch, curator, half_lives=half_lives, enough=enough)
        if folded is None:
            same = guarantee == self.model.guarantee
            return self if same else replace(self, model=replace(self.model, guarantee=guarantee))
        totals, learned = folded.totals, folded.learned
        items = [totals.ids[item] for item in learned.items.tolist()]
        live = _model(items, learned.popularity(), learned.links, guarantee, totals.epochs, learned.readers)
        head_start = self.head_start * folded.ageing
        if head_start * _share_among(self.model, batch.ids[: batch.named]) <= (learned.readers or 0):
            return Release(totals, live)
        return Release(totals, _with_news(self.model, live, folded.ageing), head_start)


def listed(model: Contents, catalog: Catalog) -> Contents:
    """The model of just the catalogue's items, with their titles. New items come last. This uses no reader's data."""
    places = {item: place for place, item in enumerate(catalog.ids)}
    kept = np.array([item in places for item in model.items], np.bool_)
    items = [item for item in model.items if item in places]
    new = [item for item in catalog.ids if item not in model.numbers]
    order = [places[item] for item in items + new]
    return replace(
        model,
        from_catalog=True,
        items=items + new,
        titles=catalog.titles and [catalog.titles[place] for place in order],
        categories=catalog.categories and [catalog.categories[place] for place in order],
        popularity=np.pad(model.popularity[kept], (0, len(new))),
        links=model.links.among(kept[: len(model.links)]),
    )


def _model(
    items: list[str],
    popularity: NDArray[np.float32],
    links: Links,
    guarantee: Guarantee,
    epochs: int,
    readers: int | None,
) -> Contents:
    return Contents(
        name="default",
        guarantee=guarantee,
        epochs=epochs,
        from_catalog=False,
        readers=readers,
        rating_scale=None,
        items=items,
        titles=None,
        categories=None,
        popularity=popularity,
        links=links,
    )


def _share_among(model: Contents, ids: list[str]) -> float:
    """How much of the model's reading is of items that are still on offer."""
    numbers = [model.numbers[item] for item in ids if item in model.numbers]
    return float(model.popularity[numbers].sum() / (model.popularity.sum() or 1))


def _with_news(built: Contents, live: Contents, ageing: float) -> Contents:
    """A built model's noisy sums are not in its file, so its links stay put. Other items move with the times."""
    learned, unit = len(built.links), built.popularity.sum() / (live.popularity.sum() or 1)
    others = dict(zip(built.items[learned:], (built.popularity[learned:] * ageing).tolist(), strict=True))
    for item, popularity in zip(live.items, (live.popularity * unit).tolist(), strict=True):
        if built.numbers.get(item, learned) >= learned:
            others[item] = max(others.get(item, 0), popularity)
    order = sorted(others, key=others.__getitem__, reverse=True)
    popularity = np.append(built.popularity[:learned], np.array([others[item] for item in order], np.float32))
    assert live.guarantee
    return _model(
        built.items[:learned] + order, popularity, built.links, live.guarantee, live.epochs + 1, built.readers
    )
