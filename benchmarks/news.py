"""Hit rate@10 of the next click, with globo replayed in time order."""

import numpy as np
import polars as pl
from common import LOGS, print_heading, print_row

import reticent

DELTA = 1e-5
STUDIED = (212, 259)  # no setting was chosen on these hours, or on any later ones


def hit_rates(log: pl.DataFrame, epsilon: float | None, draws: int, **options: object) -> list[str]:
    """Of the default model and of trending: the mean over the draws, with its standard error."""
    runs = [
        reticent.evaluate(log, epsilons=[epsilon], delta=DELTA, seed=draw, quiet=True, **options).results
        for draw in range(draws)
    ]
    rates = np.array([[result.metrics["hit_rate"].value for result in run] for run in runs]).T
    return [f"{own.mean():.3f}" + (f" ± {own.std(ddof=1) / draws**0.5:.3f}" if draws > 1 else "") for own in rates]


def main() -> None:
    log = pl.read_parquet(LOGS["globo"])
    print_heading(
        "Every reader shares, hourly",
        "Default, ε = 1",
        "Trending, ε = 1",
        "Default, no privacy",
        "Trending, no privacy",
    )
    for name, periods in ((f"Hours {STUDIED[0]}–{STUDIED[1]}", STUDIED), ("The whole log", None)):
        print_row(
            name,
            *(
                cell
                for epsilon, draws in ((1, 3), (None, 1))
                for cell in hit_rates(log, epsilon, draws, replay="1h", periods=periods)
            ),
        )

    print_heading("Readers who share, a day", "Shortest epoch", "Catalogue", "Default", "Trending")
    ids = log.select(item=pl.nth(1)).unique().sort("item")
    for sharers, period, catalog, draws in (
        (1000, "24h", None, 20),
        (1000, "24h", ids, 10),
        (1000, "1h", None, 5),
        (10_000, "1h", None, 3),
    ):
        rates = hit_rates(log, 1, draws, replay=period, sharers=sharers, catalog=catalog)
        print_row(f"{sharers:,}", period, "none" if catalog is None else "ids", *rates)


if __name__ == "__main__":
    main()
