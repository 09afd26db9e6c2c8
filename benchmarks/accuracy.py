"""Recall@20 on public logs beside popularity and EASE, then on small samples of the same logs."""

import numpy as np
import polars as pl
from common import LOGS, print_heading, print_row
from scipy import sparse

import reticent
from reticent.data.histories import Histories
from reticent.data.interactions import read_interactions
from reticent.data.likes import collect
from reticent.data.options import ReadOptions
from reticent.evaluation.metrics import accuracy
from reticent.evaluation.splits import by_readers

SEED = 100  # a split on which no setting was chosen
TOP = 20
SMALL_SIZES = (300, 1000, 3000, 10_000)


def likes(name: str) -> pl.DataFrame:
    """Every row counts as a like, and readers with fewer than five items are left out."""
    log = read_interactions(LOGS[name], ReadOptions(rating="none"))
    pairs = pl.DataFrame({"user": log.users, "item": log.items}).unique(maintain_order=True)
    return pairs.filter(pl.len().over("user") >= 5)


def catalog_of(log: pl.DataFrame) -> pl.DataFrame:
    return log.select("item").unique().sort("item").sample(fraction=1, shuffle=True, seed=0)


def recall(log: pl.DataFrame, model: str, epsilon: float | None, **options: object) -> float:
    evaluation = reticent.evaluate(log, models=model, epsilons=[epsilon], seed=SEED, quiet=True, **options)
    return evaluation.results[0].metrics["recall"].value


def ease_recall(table: pl.DataFrame) -> float:
    """Steck's EASE on the 3,000 most liked items and the same split, at whichever penalty scores best there."""
    log = read_interactions(table)
    items = len(log.item_ids)
    split = by_readers(log, None, np.arange(items, dtype=np.int32), np.random.default_rng(SEED))

    def matrix(histories: Histories) -> sparse.csr_array:
        return sparse.csr_array((histories.strengths, histories.items, histories.starts), (len(histories), items))

    training = matrix(collect(split.training))
    head = np.argsort(-training.sum(axis=0))[:3000]
    gram, shown = (training[:, head].T @ training[:, head]).toarray(), matrix(split.shown)[:, head]
    recalls = []
    for penalty in (200, 500, 1000):
        precision = np.linalg.inv(gram + penalty * np.eye(len(head)))
        scores = shown @ (-precision / precision.diagonal())
        scores[shown.nonzero()] = -np.inf
        recalls.append(accuracy(head[np.argsort(-scores)[:, :TOP]], split.wanted)["recall"].mean())
    return float(max(recalls))


def small_site(log: pl.DataFrame, readers: int) -> str:
    """Each draw is another sample of readers, a fifth of which is held out."""
    users, catalog = log["user"].unique().sort(), catalog_of(log)
    if len(users) < readers * 1.25:
        return ""
    samples = [log.filter(pl.col("user").is_in(users.sample(readers * 5 // 4, seed=n).implode())) for n in range(10)]
    ours, popular = (
        np.mean([recall(sample, model, 1, catalog=catalog, draws=5) for sample in samples])
        for model in ("default", "popularity")
    )
    return f"{ours:.3f} / {popular:.3f}"


def main() -> None:
    logs = {name: likes(name) for name in LOGS}
    print_heading("Log", "Popularity", "EASE", "No privacy", "ε = 4", "ε = 1", "ε = 1, no catalogue")
    for name, log in logs.items():
        ours = [recall(log, "default", epsilon, catalog=catalog_of(log)) for epsilon in (None, 4, 1)]
        print_row(name, recall(log, "popularity", None), ease_recall(log), *ours, recall(log, "default", 1))
    print_heading("Readers", *(f"{size:,}" for size in SMALL_SIZES))
    for name, log in logs.items():
        print_row(name, *(small_site(log, size) for size in SMALL_SIZES))


if __name__ == "__main__":
    main()
