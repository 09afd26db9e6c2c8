"""Builds whose noise is the same each time, so that two engines can be held to the same sums."""

import numpy as np
import polars as pl
import pytest

import reticent
from rated import with_ratings
from reticent.data.sample import generate_sample
from reticent.models import file
from reticent.privacy import curator


def sums_and_file(log, **options):
    """Every exact total that the curator was handed, and the model's file."""
    totals, add_noise, rng = [], curator.Curator._add_noise, np.random.default_rng(0)

    def recorded(self, sums, share):
        totals.append(sums.tolist())
        return add_noise(self, sums, share)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(curator.Curator, "_add_noise", recorded)
        patch.setattr(curator, "discrete_gaussian", lambda sigma, size: rng.normal(0, sigma, size).astype(np.int64))
        model = reticent.build(log, **{"epsilon": 8, "quiet": True} | options)
    assert any(map(any, totals))
    return totals, file.encode(model.contents)


def shuffled_sample(readers=6000):
    """With ratings and text for ids, and each reader's rows far apart."""
    log, catalog = generate_sample(readers, items=120)
    log = with_ratings(log).sample(fraction=1, shuffle=True, seed=0)
    return log.with_columns(user=pl.format("reader-{}", "user")), catalog


def in_files(log, folder, count):
    folder.mkdir()
    for number, part in enumerate(log.iter_slices(-(-len(log) // count))):
        part.write_csv(folder / f"part-{number}.csv")
    return folder
