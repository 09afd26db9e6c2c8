"""An epoch of the split channel: its cells are chosen, each server noises its share, and the total is folded in."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reticent.aggregation.folding import Opened, wants_order
from reticent.aggregation.release import Period, Release
from reticent.models import cell_choice
from reticent.models.cell_totals import CellTotals
from reticent.models.cells import Cells
from reticent.models.contents import Contents
from reticent.models.counts import Audience, NoisyCounts
from reticent.models.listing import listed
from reticent.models.recipes import first_count_share
from reticent.privacy.accounting import Guarantee
from reticent.privacy.bounds import BOUND
from reticent.privacy.curator import WHOLE_BUDGET, Curator, Noisy
from reticent.privacy.halves import unit

_LOOK_AHEAD = 1.5  # items are paired while their readers are still to come


def next_cells(release: Release, listing: Contents, guarantee: Guarantee) -> Cells:
    """For an epoch that opens now. Nothing but noisy totals and the catalogue goes into them."""
    ids = release.public_ids(listing)
    totals, name = release.totals.for_items(ids), release.recipe
    is_known = totals.counts.exposure > 0
    if not is_known.any():
        return cell_choice.for_counts(ids, None, None, totals.epochs)
    curator = Curator(guarantee)
    sigma = curator.sigma(WHOLE_BUDGET)
    audience = Audience(sigma / float(totals.audience.noise[0]), 0, 2 ** float(totals.audience.values[0]))
    if wants_order(name, totals):
        # The published popularity allows for age, and expects something of stories that nobody has yet read.
        model = listed(release.model, replace(listing, features=None))
        live = listing.places_of(model.items)[np.argsort(-model.popularity, kind="stable")]
        return cell_choice.for_steps(ids, live, audience, totals.epochs, counts_too=True)

    rates = (totals.counts if name != "trending" else totals.trend.rates).take(np.flatnonzero(is_known))
    values, noise = np.zeros(len(ids)), np.full(len(ids), rates.noise.max())
    values[is_known], noise[is_known] = rates.values, rates.noise
    known = NoisyCounts(np.arange(len(ids)), audience.readers * values, audience.readers * noise, True)
    if name == "default":
        counting = first_count_share(audience, curator) / WHOLE_BUDGET
        cells = cell_choice.for_pairs(ids, known, audience, sigma / _LOOK_AHEAD, totals.epochs, counting)
        if cells is not None:
            return cells
    return cell_choice.for_counts(ids, known, audience, totals.epochs)


def noised(share: Sequence[int], cells: Cells, guarantee: Guarantee, count_share: int) -> list[int]:
    """One server's share of an epoch's sums, scaled and with its half of the noise, still to be reduced in the field.

    Every call draws afresh, so the result must be stored before it is shown, and never made again. `count_share` is
    what the count that closes the epoch has spent.
    """
    if len(share) != cells.length:
        raise ValueError("A share must have a number for each cell.")
    curator, scale = _curator(guarantee, count_share), unit(cells.max_ones)
    noise = curator.half_of_the_noise(cells.length, curator.remaining).tolist()
    return [int(value) * scale + each for value, each in zip(share, noise, strict=True)]


def after_total(
    release: Release, total: Sequence[int], cells: Cells, guarantee: Guarantee, count_share: int, period: Period
) -> Release:
    """As `Release.after`. `total` is the sum of both `noised` shares, taken out of the field as signed numbers."""
    if period.listing is None:
        raise ValueError("The split channel needs a catalogue.")
    if len(total) != cells.length or not all(abs(value) < 2**63 for value in total):
        raise ValueError("The two shares do not add up to a total of these cells.")
    curator, ids = _curator(guarantee, count_share), release.public_ids(period.listing)
    noisy = Noisy(np.array(total, np.int64) / BOUND, curator.sigma(curator.remaining))
    return release.after(Opened(ids, CellTotals(cells, noisy, ids)), curator, period)


def _curator(guarantee: Guarantee, count_share: int) -> Curator:
    curator = Curator(guarantee)
    if count_share:
        curator.spend(count_share)
    return curator
