"""How an account rates, whatever it rates. Accounts from one generator have nearly the same shape."""

from dataclasses import dataclass

import numpy as np

from reticent.shilling.profiles import Floats, Profiles
from reticent.shilling.strata import Strata
from reticent.shilling.taste import Taste, taste_in_choices, taste_in_ratings


@dataclass(frozen=True, repr=False, eq=False)
class Shapes:
    """One value for each account in each column."""

    habits: dict[str, Floats]
    timing: dict[str, Floats]
    """Empty without times."""
    taste: Taste

    @classmethod
    def of(cls, profiles: Profiles) -> Shapes:
        strata, taste = Strata(profiles.popularity), taste_in_choices(profiles)
        # By stratum, or a shape could give away which item it holds.
        popularity = np.log1p(strata.totals / strata.sizes)[strata.of_item][profiles.items]
        habits = {
            "length": np.log(np.maximum(profiles.lengths, 1)),
            "taste": taste.scores,
            "popularity": profiles.mean(popularity),
            "range of popularity": profiles.deviation(popularity),
        }
        if profiles.scale is not None:
            usual = profiles.item_means[profiles.items]
            habits |= {
                "taste in ratings": taste_in_ratings(profiles).scores,
                "generosity": profiles.mean(profiles.ratings - usual),
                "disagreement": profiles.deviation(profiles.ratings - usual),
                "conformity": profiles.correlation(profiles.ratings, usual),
            }
        return cls(habits, _timing(profiles), taste)


def standardised(columns: dict[str, Floats]) -> Floats:
    """Accounts by columns, each with mean 0 and deviation 1."""
    points = np.column_stack(list(columns.values()))
    return np.asarray((points - points.mean(axis=0)) / np.maximum(points.std(axis=0), 1e-6))


def _timing(profiles: Profiles) -> dict[str, Floats]:
    if profiles.times is None:
        return {}
    known = ~np.isnan(profiles.times)
    days = np.nan_to_num(profiles.times - np.nanmean(profiles.times))
    middle = profiles.mean(days, known)
    spread = np.sqrt(profiles.mean((days - middle[profiles.users]) ** 2, known))
    return {"date": middle, "time taken": np.log1p(spread * 24 * 60)}
