"""What the split channel costs in accuracy, beside the direct one: in a build, over a server's epochs, and on news.

Shares are not made here. They add up to the same sums, so the model is the same.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from accuracy import likes
from common import LOGS, print_heading, print_row
from live import DELTA, DRAWS, Trial
from news import STUDIED

import reticent
from reticent.aggregation.contributions import Contributions
from reticent.aggregation.folding import Opened
from reticent.aggregation.release import DEFAULT_HALF_LIFE, Period, Release
from reticent.aggregation.split import next_cells
from reticent.data.catalog import read_catalog
from reticent.models.cell_recipes import noisy_total
from reticent.models.listing import describe
from reticent.privacy.accounting import Guarantee
from reticent.privacy.curator import WHOLE_BUDGET, Curator

CHANNELS = ("direct", "split")
GUARANTEE = Guarantee(1, DELTA, "contribution")
DAY = 86_400


def built(trial: Trial, channel: str) -> float:
    log = pl.DataFrame({"item": trial.training}).with_row_index("user").explode("item")
    with TemporaryDirectory() as folder:
        options = {"delta": DELTA, "ledger": Path(folder, "ledger"), "quiet": True}
        return trial.recall(reticent.build(log, catalog=trial.catalog, channel=channel, **options))


def served(trial: Trial, channel: str, epochs: int) -> float:
    listing, release = describe(read_catalog(trial.catalog)), Release.first(GUARANTEE)
    for day in range(epochs):
        readings = [(dict.fromkeys(items, 3), {}) for items in trial.training[day::epochs]]
        batch = Contributions.gather(lambda readings=readings: readings, listing.items, [], select=False)
        curator = Curator(GUARANTEE)
        if channel == "split":
            cells = next_cells(release, listing, GUARANTEE)
            batch = Opened(batch.ids, noisy_total(batch, batch.ids, cells, curator, WHOLE_BUDGET))
        period = Period(day * DAY, (day + 1) * DAY, DEFAULT_HALF_LIFE.total_seconds(), listing)
        release = release.after(batch, curator, period)
    return trial.recall(reticent.Model(release.model))


def both(measure, trial: Trial, *options: int) -> str:
    means = (np.mean([measure(trial, channel, *options) for _ in range(DRAWS)]) for channel in CHANNELS)
    return " / ".join(f"{mean:.3f}" for mean in means)


def main() -> None:
    print_heading("Direct / split", "Readers", "`build`", "2 epochs", "10 epochs")
    for name in LOGS:
        trial = Trial.of(likes(name))
        print_row(name, f"{len(trial.training):,}", both(built, trial), both(served, trial, 2), both(served, trial, 10))

    log = pl.read_parquet(LOGS["globo"])
    options = {"catalog": log.select(item=pl.nth(1)).unique().sort("item"), "replay": "1h", "periods": STUDIED}
    print_heading(f"Hours {STUDIED[0]}–{STUDIED[1]}", *CHANNELS)
    runs = (
        reticent.evaluate(
            log, models="default", epsilons=1, delta=DELTA, draws=DRAWS, channel=channel, quiet=True, **options
        )
        for channel in CHANNELS
    )
    print_row("Hit rate@10", *(run.results[0].metrics["hit_rate"].value for run in runs))


if __name__ == "__main__":
    main()
