import numpy as np
import polars as pl
import pytest

from reticent.data.catalog import read_catalog
from reticent.data.interactions import read_interactions
from reticent.data.sample import generate_sample


@pytest.mark.parametrize("items", [36, 500, 10_000])
def test_the_sample_reads_as_a_log_and_its_catalogue(items):
    frame, listing = generate_sample(2000, items=items)
    log, catalog = read_interactions(frame, need_time=True), read_catalog(listing)
    assert len(log.user_ids) == 2000
    assert 9 < len(log.users) / 2000 < 11
    assert set(log.item_ids) <= set(catalog.ids)
    assert len(set(catalog.titles)) == len(catalog.ids) == items
    assert len({topic for topic, _ in catalog.categories}) == 12


def test_the_seed_decides_the_sample():
    assert generate_sample(50)[0].equals(generate_sample(50)[0])
    assert not generate_sample(50)[0].equals(generate_sample(50, seed=1)[0])


def test_a_history_predicts_the_next_read_far_better_than_popularity():
    log, catalog = generate_sample(4000)
    log = log.unique(["user", "item"], keep="first", maintain_order=True).filter(pl.len().over("user") > 2)
    is_last = pl.col("user").is_last_distinct()
    last, rest = log.filter(is_last), log.filter(~is_last)
    reads = np.zeros((4001, len(catalog) + 1), np.float32)
    reads[rest["user"], rest["item"]] = 1
    histories = reads[last["user"].to_numpy()]

    def hit_rate(scores):
        best = np.argsort(np.where(histories > 0, 1, -scores))[:, :10]
        return (best == last["item"].to_numpy()[:, None]).any(axis=1).mean()

    counts = reads.sum(axis=0) + 1
    assert hit_rate(histories / counts @ (reads.T @ reads)) > 2 * hit_rate(counts)
