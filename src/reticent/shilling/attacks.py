"""Add fake accounts to a table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reticent.data.ids import places_among
from reticent.data.interactions import Interactions
from reticent.data.likes import RatingScale
from reticent.data.output import write_csv
from reticent.errors import DataError, OptionError
from reticent.files import FilePath, replacing
from reticent.privacy.accounting import DEFAULT_DELTA, DEFAULT_EPSILON, Guarantee
from reticent.progress import Reporter
from reticent.shilling.forging import forge
from reticent.shilling.options import AttackPlan
from reticent.shilling.profiles import Floats, Mask, Places, Profiles

if TYPE_CHECKING:
    from reticent.shilling.impact import Impact

_DAY, _MINUTE = 86_400_000, 60_000
_OUR_IDS = r"^fake\d+-\d+$"


@dataclass(frozen=True, repr=False, eq=False)
class Attack:
    plan: AttackPlan
    log: Interactions
    """Genuine rows, accounts and items keep their places. The fakes follow."""
    fake: Mask
    """For each of `log.user_ids`, whether this attack added it."""
    targets: Places
    """Places in `log.item_ids`."""
    scale: RatingScale | None = None
    """If one was given."""

    def __repr__(self) -> str:
        return f"Attack({self.plan.kind}, {self.fake.sum():,} accounts, {self.cost:,} ratings)"

    @property
    def cost(self) -> int:
        """The ratings that the attacker has to enter."""
        return int(self.fake[self.log.users].sum())

    def measure(
        self, *models: str, epsilon: float | None = DEFAULT_EPSILON, n: int = 20, draws: int = 3, quiet: bool = False
    ) -> list[Impact]:
        """What it does to each of these models, by default the private one and item neighbours, on lists of `n`.

        `epsilon` is for those that can be private, whose figures are means over `draws` of noise.
        """
        from reticent.evaluation.results import Protocol
        from reticent.shilling.impact import measure

        Protocol(split="readers", n=n, draws=draws, seed=0)  # for its checks
        guarantee = None if epsilon is None else Guarantee(epsilon, DEFAULT_DELTA)
        return measure(self, models or ("default", "knn"), guarantee, n, draws, self.scale, Reporter(quiet))

    def to_dict(self) -> dict[str, Any]:
        fakes = int(self.fake.sum())
        return {
            "kind": self.plan.kind,
            "intent": self.plan.intent,
            "targets": list(self.plan.targets),
            "genuine": len(self.fake) - fakes,
            "fakes": fakes,
            "cost": self.cost,
        }

    def to_frame(self) -> pl.DataFrame:
        """`user`, `item`, any `rating` and `time`, and `fake`. Events are not written, so only their likes are."""
        log = self.log
        columns = [log.user_ids.gather(log.users), log.item_ids.gather(log.items)]
        if log.ratings is not None:
            columns.append(pl.Series("rating", log.ratings, nan_to_null=True))
        if log.times is not None:
            columns.append(pl.Series("time", log.times).replace(0, None).cast(pl.Datetime("ms", "UTC")))
        of_any_attack = log.user_ids.str.contains(_OUR_IDS).cast(pl.Int8)
        frame = pl.DataFrame([*columns, of_any_attack.gather(log.users).alias("fake")])
        return frame.filter(log.weights > 0) if log.weights is not None and log.ratings is None else frame

    def save(self, path: FilePath) -> None:
        with replacing(path) as out:
            write_csv(self.to_frame().iter_slices(1_000_000), out)


def inject(log: Interactions, plan: AttackPlan, scale: RatingScale | None = None) -> Attack:
    """Without `scale`, it runs from the table's lowest rating to its highest."""
    if plan.new_targets:
        log = replace(
            log,
            item_ids=pl.concat([log.item_ids, pl.Series("item", plan.targets, pl.String)]).unique(maintain_order=True),
        )
    profiles, rng = Profiles.of(log, scale), np.random.default_rng(plan.seed)
    if not len(profiles.items):
        raise DataError("The table has no ratings or likes for an attack to imitate.")
    if profiles.scale is None and (plan.intent == "nuke" or plan.noise or plan.target_shift or plan.user_shift):
        raise OptionError("Nuking, noise and shifting need ratings, and the table has none that differ.")
    targets, selected = _places(plan.targets, log, "--target"), _places(plan.selected, log, "--selected")
    values, levels = _levels(log, profiles.scale)
    items, ratings = forge(profiles, plan, targets, np.setdiff1d(selected, targets), levels, rng)
    genuine, (fakes, length) = len(log.user_ids), items.shape
    attacked = replace(
        log,
        user_ids=pl.concat([log.user_ids, _new_ids(log.user_ids, fakes)]),
        users=_joined(log.users, np.repeat(genuine + np.arange(fakes), length)),
        items=_joined(log.items, items),
        ratings=None if log.ratings is None else _joined(log.ratings, values[ratings]),
        times=None if log.times is None else _joined(log.times, _times(log.times, plan.days, items, rng)),
        weights=None if log.weights is None else _joined(log.weights, np.ones(items.shape)),
    )
    return Attack(plan, attacked, np.arange(genuine + fakes) >= genuine, targets, scale)


def _places(ids: Sequence[object], log: Interactions, option: str) -> Places:
    places = places_among(pl.Series(ids, dtype=pl.String), log.item_ids)
    if (places < 0).any():
        raise OptionError(
            f"{option} {ids[int(places.argmin())]} is not an item of the table."
            + " See --new-targets." * (option == "--target")
        )
    return places


def _levels(log: Interactions, scale: RatingScale | None) -> tuple[Floats, Floats]:
    """The ratings in use, as given and from 0 to 1."""
    used = np.unique([] if log.ratings is None else log.ratings[~np.isnan(log.ratings)])
    if scale is None:
        return used[-1:] if len(used) else np.full(1, np.nan), np.ones(1)
    values = np.unique(np.r_[used, scale.low, scale.high].clip(scale.low, scale.high))
    return values, (values - scale.low) / (scale.high - scale.low)


def _new_ids(taken: pl.Series, number: int) -> pl.Series:
    """A table may have been attacked before."""
    prefixes = (f"fake{attack}-" for attack in count(1))
    prefix = next(prefix for prefix in prefixes if not taken.str.starts_with(prefix).any())
    return pl.Series([f"{prefix}{account + 1}" for account in range(number)])


def _times(times: NDArray[np.int64], days: float, items: Places, rng: np.random.Generator) -> Floats:
    """Each fake enters its ratings in one sitting, about one a minute."""
    if not times.any():
        return np.zeros(items.shape)
    first, last = times[times != 0].min(), times[times != 0].max()
    ends = last - min(days * _DAY, last - first) * rng.random((len(items), 1))
    moments = ends - rng.exponential(_MINUTE, items.shape).cumsum(axis=1)
    return np.asarray(rng.permuted(moments, axis=1) // 1000 * 1000)


def _joined(genuine: NDArray[Any], fake: NDArray[Any]) -> NDArray[Any]:
    return np.concatenate([genuine, fake.ravel().astype(genuine.dtype)])
