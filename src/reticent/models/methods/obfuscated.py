"""A log as it would be if its readers had replaced some ratings before sending them. See `privacy.obfuscation`."""

from dataclasses import replace

import numpy as np

from reticent.data.interactions import Interactions
from reticent.data.likes import RatingScale
from reticent.data.ratings import are_extreme, levels_of, nearest_level, on_scale
from reticent.errors import DataError
from reticent.models.methods.lesson import Exposed, Settings
from reticent.privacy.obfuscation import substitutes


def obfuscated(log: Interactions, settings: Settings, scale: RatingScale | None) -> Interactions:
    if not isinstance(settings, Exposed) or settings.obfuscate is None:
        return log
    log = on_scale(log, scale)
    if log.ratings is None or np.isnan(log.ratings).all():
        raise DataError("Only ratings can be obfuscated, and the log has none. Name their column with --rating.")
    rng, levels, is_open = np.random.default_rng(), levels_of(log.ratings), ~np.isnan(log.ratings)
    overall = np.bincount(nearest_level(log.ratings[is_open], levels), minlength=len(levels))
    if settings.only:
        is_open &= are_extreme(log.ratings, levels) == (settings.only == "extreme")
    drawn = rng.choice(levels, len(is_open), p=substitutes(settings.obfuscate, levels.tolist(), overall.tolist()))
    return replace(log, ratings=np.where(is_open & (rng.random(len(is_open)) < settings.rate), drawn, log.ratings))
