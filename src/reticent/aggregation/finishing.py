"""From the totals of all epochs to a model, as if they were one release. This costs no privacy."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from reticent.aggregation.folding import Folded, wants_order
from reticent.aggregation.rates import Rates
from reticent.models.contents import Contents
from reticent.models.counts import NoisyCounts
from reticent.models.denoise import denoise_counts
from reticent.models.pairs import NoisyPairs
from reticent.models.sums import FEWEST_ITEMS, Sums, finish, learnable, ranked
from reticent.privacy.accounting import Guarantee

_MOMENTUM = 0.2
_SLIGHT = 0.003  # of all reading


def finished(folded: Folded, name: str, guarantee: Guarantee | None) -> Contents:
    totals, readers = folded.totals, folded.audience.readers
    counts = NoisyCounts(
        np.arange(len(totals.ids)), readers * totals.counts.values, readers * totals.counts.noise, folded.is_complete
    )
    follows = totals.follows if wants_order(name, totals) else None
    # Once there are follows, the pairs from before would count the same ties twice.
    pairs = None if follows and len(follows.items) else _visible_pairs(folded, counts)
    learned = finish(Sums(folded.audience, counts, pairs, follows))
    model = learned.contents(name, [totals.ids[item] for item in learned.items.tolist()], guarantee)
    model = replace(model, epochs=totals.epochs)
    if name == "popularity":
        return model
    now, usual = (_estimates(rates)[learned.items] for rates in (totals.trend.rates, totals.counts))
    if name != "trending" and totals.trend.is_news:
        # A story that is read more than it was on average is still young, and will outlast one that is on the wane.
        now *= ((now + _SLIGHT * now.sum()) / (usual + _SLIGHT * now.sum() + 1e-12)) ** _MOMENTUM
    if linked := len(learned.links):
        # The learned items' popularity was refined by their pairs, so only its change is taken from the trend.
        usual = np.maximum(usual[:linked], 1e-12)
        now = np.append(model.popularity[:linked] * now[:linked] / usual, now[linked:] / usual.sum())
        return model.with_popularity(now)
    return model.with_popularity(learned.clarity * now / (now.sum() or 1))


def _estimates(rates: Rates) -> NDArray[np.float64]:
    return np.maximum(denoise_counts(rates.values, rates.noise), 0)


def _visible_pairs(folded: Folded, counts: NoisyCounts) -> NoisyPairs | None:
    """Items are paired ahead of need, and given links only once their pairs have had time to show through."""
    audience, pairs = folded.audience, folded.totals.pairs
    if not len(pairs.items):
        return None
    order, estimates = ranked(counts)
    least_noise = pairs.rates.noise.min()
    visible = estimates[np.argsort(order)][pairs.items] * (least_noise / pairs.rates.noise)
    best = np.argsort(-visible, kind="stable")
    size = learnable(visible[best], audience.readers * least_noise * (1 - 1e-9), audience, counts, FEWEST_ITEMS)
    return pairs.take(best[:size]).as_one_release(audience.readers) if size else None
