"""Which rating scale a log uses. The answer decides what counts as a like for everyone, so it is itself noised."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from reticent.data.histories import Histories
from reticent.data.likes import USUAL_SCALES, RatingScale, own_scales
from reticent.data.shards import ShardedLog, Shards, exact_counts
from reticent.privacy.bounds import BOUND
from reticent.privacy.curator import Curator
from reticent.progress import Reporter

if TYPE_CHECKING:
    from reticent.data.interactions import Interactions

_SHARE = 3
_FIVE_STARS = RatingScale(0, 5)
_SIGMAS_TO_COUNT = 4.5
_COVERAGE = 0.9  # some readers may go off the scale, by a slip or on purpose


def scale_votes(log: Interactions) -> NDArray[np.int64]:
    """Each reader who rated anything has one vote, for their own scale. The last cell is for ratings that fit none."""
    own = own_scales(log)
    return np.bincount(own[own >= 0], minlength=len(USUAL_SCALES) + 1) * BOUND


def vote_on_scale(rows: Interactions | ShardedLog, curator: Curator) -> RatingScale | None:
    """The first usual scale that holds nearly all readers' ratings."""
    if not (log := ShardedLog.of(rows)).has_ratings:
        return None
    noisy = curator.release(log.shards.total(scale_votes), _SHARE)
    votes = np.where(noisy.values > _SIGMAS_TO_COUNT * noisy.sigma, noisy.values, 0)
    if not votes.any():
        return _FIVE_STARS
    for scale in USUAL_SCALES:
        held = [scale.low <= other.low and other.high <= scale.high for other in USUAL_SCALES]
        if votes[:-1][held].sum() >= _COVERAGE * votes.sum():
            return scale
    return None


def report_likes(has_ratings: bool, seen: Shards[Histories], scale: RatingScale | None, reporter: Reporter) -> None:
    if reporter.quiet:
        return
    if has_ratings:
        reporter.note(
            f"Ratings are taken to run from {scale.low:g} to {scale.high:g}, so that above {scale.middle:g} is a like. "
            "--rating-scale overrules this, and --rating none counts every row."
            if scale
            else "Ratings fit no usual scale, so any above 0 is a like. --rating-scale overrules this."
        )
    unliked, pairs = exact_counts(seen, lambda shard: [np.count_nonzero(shard.strengths == 0), len(shard.items)])
    if unliked:
        reporter.note(f"Seen and not liked: {unliked:,} of {pairs:,} reader-item pairs.")
