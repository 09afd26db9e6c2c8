"""How far fake accounts move each model's lists under its own worst attack, and what the default's defences cost."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
from accuracy import SEED, TOP, catalog_of, likes
from common import print_heading, print_row

from reticent.data.catalog import read_catalog
from reticent.data.interactions import Interactions, read_interactions
from reticent.data.options import CatalogOptions
from reticent.evaluation.bench import Bench
from reticent.evaluation.metrics import accuracy
from reticent.evaluation.splits import by_readers
from reticent.models import pairs, reach, recipes
from reticent.models.listing import describe
from reticent.models.training import Plan
from reticent.privacy.accounting import Guarantee

PRIVATE = Guarantee(1, 1e-6)
DRAWS = 5
PROFILES = [
    *((length, length - 1, 1.0) for length in (2, 3, 5, 10, 30, 100, 300)),
    *[(2, 5, 1.0), (3, 10, 1.0), (10, 30, 1.0), (2, 1, 0.4), (2, 1, 0.15), (3, 10, 0.4), (3, 3, 0.15)],
]
"""A fake's length, how many of the most liked items its fillers are drawn from, and the share of fakes that have any
fillers. The others only raise the target's count, which a cap on its links goes by."""


class Site:
    def __init__(self, name: str) -> None:
        table = likes(name)
        log = read_interactions(table)
        places, plan = (
            np.arange(len(log.item_ids), dtype=np.int32),
            Plan(listing=describe(read_catalog(catalog_of(table), CatalogOptions()))),
        )
        self.bench, self.split = (
            Bench(log, log.item_ids, places, None, plan, TOP),
            by_readers(log, None, places, np.random.default_rng(SEED)),
        )
        counts = np.bincount(self.split.training.items, minlength=len(places))
        self.order, self.readers = np.argsort(-counts, kind="stable"), len(np.unique(self.split.training.users))
        middle = np.searchsorted(counts[self.order].cumsum(), counts.sum() / 2)
        self.targets = self.order[[middle, len(places) // 2]].tolist()

    def lists(self, model: str, training: Interactions, draws: int) -> list[np.ndarray]:
        split, guarantee = replace(self.split, training=training), PRIVATE if model == "default" else None
        return [
            self.bench.lists(self.bench.built(split, model, guarantee), split) for _ in range(draws if guarantee else 1)
        ]

    def attacked(self, target: int, share: float, length: int, pool: int, filled: float) -> Interactions:
        log, rng, fakes = self.split.training, np.random.default_rng(SEED), round(share * self.readers)
        popular = self.order[self.order != target][:pool]
        rows = [
            [target, *rng.choice(popular, (length - 1) * (fake < filled * fakes), replace=False)]
            for fake in range(fakes)
        ]
        users = len(log.user_ids) + np.repeat(np.arange(fakes, dtype=np.int32), list(map(len, rows)))
        items = np.append(log.items, np.concatenate(rows)).astype(np.int32)
        return replace(
            log, user_ids=log.user_ids.extend_constant("fake", fakes), users=np.append(log.users, users), items=items
        )

    def hit_ratio(self, lists: list[np.ndarray], target: int) -> float:
        unseen = ~np.isin(np.arange(len(self.split.shown)), self.split.shown.owners[self.split.shown.items == target])
        return float(np.mean([(each[unseen] == target).any(axis=1) for each in lists]))

    def worst_rises(self, model: str, share: float) -> str:
        """The two profiles that do best in one draw are measured afresh, so that luck does not count."""
        clean, rises = self.lists(model, self.split.training, 2 * DRAWS), []
        for target in self.targets:

            def pushed(profile: tuple[int, int, float], draws: int, target: int = target) -> float:
                return self.hit_ratio(self.lists(model, self.attacked(target, share, *profile), draws), target)

            found = {profile: pushed(profile, 1) for profile in PROFILES}
            best = sorted(found, key=found.get)[-2:]
            after = max(pushed(profile, DRAWS) for profile in best) if model == "default" else found[best[-1]]
            rises.append(f"{after - self.hit_ratio(clean, target):.3f}")
        return " / ".join(rises)

    def recall(self, draws: int) -> float:
        lists = self.lists("default", self.split.training, draws)
        return float(np.mean([accuracy(each, self.split.wanted)["recall"] for each in lists]))


def main() -> None:
    print_heading("Log", "Default, 1%", "Default, 0.1%", "`knn`, 1%", "`ease`, 1%", "Recall", "Without defences")
    for name, draws in (("globo", DRAWS), ("ml-1m", 6 * DRAWS)):
        site = Site(name)
        runs = (("default", 0.01), ("default", 0.001), ("knn", 0.01), ("ease:items=2000", 0.01))
        cells = [*(site.worst_rises(*run) for run in runs), site.recall(draws)]
        with (
            patch.multiple(pairs, _PAIR_CAP=1e4, _ITEM_CAP=1e4),
            patch.multiple(reach, _ALLOWED={1: np.inf, 2: np.inf}),
            patch.multiple(recipes, _SHORTEST=0),
        ):
            print_row(name, *cells, site.recall(draws))


if __name__ == "__main__":
    main()
