"""Fake profiles, as in Mobasher, Burke, Bhaumik and Williams (2007) and Hurley, Cheng and Zhang (2009).

Each has the targets at one end of the scale, any selected items at the top, and fillers drawn without replacement.
Ratings here run from 0 to 1.
"""

import numpy as np

from reticent.errors import OptionError
from reticent.shilling.options import AttackPlan
from reticent.shilling.profiles import Floats, Places, Profiles

MOST_RATINGS = 50_000_000
_FINEST_STEP = 0.1
"""Of the scale. On one with more steps than ten, the next value is no disguise."""


def forge(
    profiles: Profiles, plan: AttackPlan, targets: Places, selected: Places, levels: Floats, rng: np.random.Generator
) -> tuple[Places, Places]:
    """One row of items for each fake, and their ratings as places in `levels`, the values that the table uses."""
    by_popularity = np.argsort(-profiles.popularity, kind="stable")[: np.count_nonzero(profiles.popularity)]
    if plan.kind in ("bandwagon", "segment") and not len(selected):
        ranked = _liked_with(profiles, targets) if plan.kind == "segment" and len(targets) else by_popularity
        selected = ranked[~np.isin(ranked, targets)][: plan.selected_count]
    pool = by_popularity[: round(plan.popular * len(by_popularity))] if plan.kind == "aop" else by_popularity
    pool = np.setdiff1d(pool, np.r_[targets, selected])
    count = max(round(plan.size * len(profiles)), 1) if plan.accounts is None else plan.accounts
    length = min(round(plan.filler_size * len(by_popularity)) if plan.fillers is None else plan.fillers, len(pool))
    if not 0 < count * (length + len(selected) + len(targets)) <= MOST_RATINGS:
        raise OptionError(f"An attack has from 1 to {MOST_RATINGS:,} ratings. Change --size or --filler-size.")

    fillers = np.stack([rng.choice(pool, length, replace=False) for _ in range(count)])
    others = np.hstack([np.ones((count, len(selected))), _filler_ratings(profiles, plan, fillers, rng)])
    span = profiles.scale.high - profiles.scale.low if profiles.scale else 1
    others += (plan.noise * rng.normal(size=others.shape) + plan.user_shift * rng.normal(size=(count, 1))) / span
    step = max(float(np.median(np.diff(levels))), _FINEST_STEP) if len(levels) > 1 else 0
    shifts = step * (rng.permutation(count) < round(plan.target_shift * count))[:, None]
    on_targets = np.tile(shifts if plan.intent == "nuke" else 1 - shifts, len(targets))
    items = np.hstack([np.tile(np.r_[targets, selected], (count, 1)), fillers])
    return items, np.searchsorted((levels[1:] + levels[:-1]) / 2, np.hstack([on_targets, others]))


def _filler_ratings(profiles: Profiles, plan: AttackPlan, fillers: Places, rng: np.random.Generator) -> Floats:
    means = profiles.item_means
    if plan.kind == "love-hate" and plan.intent == "wreck":
        return np.asarray(means[fillers] < 0.5, np.float64)
    if plan.kind in ("love-hate", "segment"):
        return np.full(fillers.shape, float(plan.kind == "love-hate" and plan.intent == "nuke"))
    if plan.kind in ("random", "bandwagon"):
        ratings = rng.normal(profiles.ratings.mean(), profiles.ratings.std(), fillers.shape)
    else:
        deviations = np.sqrt(profiles.item_mean((profiles.ratings - means[profiles.items]) ** 2))
        ratings = rng.normal(means[fillers], deviations[fillers])
    return 1 - ratings if plan.intent == "wreck" else ratings


def _liked_with(profiles: Profiles, targets: Places) -> Places:
    """Items by how much the targets' audience favours them: its likes, over the root of everyone's."""
    liked = profiles.ratings > 0.5
    audience = profiles.total(np.isin(profiles.items, targets) & liked) > 0
    likes = np.bincount(profiles.items, liked & audience[profiles.users], profiles.item_count)
    return np.lexsort([-profiles.popularity, -likes / np.sqrt(profiles.popularity + 1)])
