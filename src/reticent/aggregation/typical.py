"""A server that publishes typical profiles: each epoch is one round against the last published centres."""

from dataclasses import replace

import numpy as np

from reticent.aggregation.contributions import Contributions
from reticent.data.histories import Seen
from reticent.data.likes import RatingScale
from reticent.models.contents import Contents
from reticent.models.methods.centres import Centres
from reticent.models.methods.typical import DEPTH, MOST_ITEMS, improved, on_items, seeded
from reticent.privacy.curator import Curator
from reticent.privacy.obfuscation import STARS

_DEVIATION = 1.0  # of a reader's stars
_MET_WEIGHT = 1.0  # stars that come from reading say less than what was read


def with_centres(
    counted: Contents, earlier: Contents, batch: Contributions, curator: Curator, *, ageing: float, mean_stars: float
) -> Contents:
    """`counted` is the model by popularity that this epoch gave, and `curator` has what is left for the round."""
    best = np.argsort(-counted.popularity, kind="stable")[:MOST_ITEMS]
    items = best[counted.popularity[best] > 0]
    if not len(items):
        return replace(counted, name="typical", predictor=None)
    ends, moments = np.array([STARS[0], STARS[-1]], np.float32), (mean_stars, _DEVIATION, _MET_WEIGHT)
    if isinstance(earlier.predictor, Centres):
        tree = on_items(earlier.predictor.take(earlier.places_of(counted.items)), items, ageing)
        # One that was built from a log without ratings has centres of likes alone, and goes on so.
        tree = replace(tree, ends=ends[: len(tree.ends)], moments=np.array(moments, np.float32))
    else:
        tree = seeded(items, ends, moments, DEPTH)
    by_id = {counted.items[item]: column for column, item in enumerate(items.tolist())}  # and never by an alias
    columns = np.array([by_id.get(item, -1) for item in batch.ids], np.int32)
    readers = Seen(batch.with_low_stars() if len(tree.ends) else batch, lambda block: block.renumber(columns))
    tree = improved(tree, readers, curator, curator.remaining)
    return replace(counted, name="typical", predictor=tree, rating_scale=RatingScale(0, STARS[-1]))
