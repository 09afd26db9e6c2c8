"""Recall@20 of the model that the server publishes, beside `build` on the same readers.

Contributions go over HTTP to a server with default settings but for δ, whose clock is moved from day to day.
"""

from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from accuracy import SEED, TOP, catalog_of, likes
from common import print_heading, print_row
from load import bodies, upload

import reticent
from harness import LocalSite
from reticent.data.catalog import read_catalog

DELTA = 1e-5
DRAWS = 3


class Trial:
    def __init__(self, training: list[list[str]], shown: list[list[str]], wanted: list[list[str]], ids: pl.DataFrame):
        self.training, self.shown, self.wanted, self.catalog = training, shown, wanted, ids

    @classmethod
    def of(cls, log: pl.DataFrame) -> Trial:
        """Whole readers are held out, and a fifth of each one's items hidden."""
        rng = np.random.default_rng(SEED)
        readers = log.group_by("user").agg(pl.col("item").cast(pl.String)).sort("user")["item"].to_list()
        readers = [rng.permutation(readers[number]).tolist() for number in rng.permutation(len(readers))]
        held = min(3000, len(readers) // 6)
        wanted = [items[: round(len(items) / 5)] for items in readers[:held]]
        shown = [items[len(hidden) :] for items, hidden in zip(readers, wanted, strict=False)]
        return cls(readers[held:], shown, wanted, catalog_of(log))

    def recall(self, model: reticent.Model) -> float:
        lists = ({entry.item for entry in model.recommend(history, TOP)} for history in self.shown)
        found = zip(lists, self.wanted, strict=True)
        return float(np.mean([len(top.intersection(wanted)) / min(TOP, len(wanted)) for top, wanted in found]))

    def built(self) -> float:
        log = pl.DataFrame({"item": self.training}).with_row_index("user").explode("item")
        with TemporaryDirectory() as folder:
            model = reticent.build(log, catalog=self.catalog, delta=DELTA, ledger=Path(folder, "ledger"), quiet=True)
        return self.recall(model)

    def served(self, days: int) -> tuple[float, int]:
        """The recall as the last day ends, and how many epochs had closed by then."""
        settings = {"catalog": read_catalog(self.catalog), "sensitive": "none", "delta": DELTA, "min_readers": None}
        with TemporaryDirectory() as folder, LocalSite(Path(folder), **settings) as site:
            for first, last in pairwise(np.linspace(0, len(self.training), days + 1, dtype=int)):
                upload(site.url, site.manifest.epoch.number, bodies(self.training[first:last]))
                site.next_day()
            return self.recall(site.model), site.model.contents.epochs


def report(name: str, trial: Trial, spans: tuple[int, ...] = (1, 30)) -> None:
    cells = [float(np.mean([trial.built() for _ in range(DRAWS)]))]
    for days in spans:
        recalls, epochs = zip(*(trial.served(days) for _ in range(DRAWS)), strict=True)
        cells.append(f"{np.mean(recalls):.3f} ({np.mean(epochs):.0f})")
    print_row(name, f"{len(trial.training):,}", *cells)


def main() -> None:
    print_heading("Log", "Readers", "`build`", "`serve`, all in one day", "`serve`, evenly over 30 days")
    for name in ("globo", "ml-1m", "retail"):
        report(name, Trial.of(likes(name)))


if __name__ == "__main__":
    main()
