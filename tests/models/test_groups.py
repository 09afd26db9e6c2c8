"""MinHash, PLSI and usage profiles."""

import hashlib
import struct
import zlib
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import reticent
from reticent import ModelFileError
from reticent.data.histories import Histories
from reticent.models import file, minhash
from reticent.models.acr import Profiles
from reticent.models.groups import MAX_GROUPED_ITEMS, click_sums
from reticent.models.plsi import Topics
from reticent.privacy.bounds import BOUND
from reticent.privacy.curator import Curator

NAMES = ["minhash", "plsi", "acr"]
KEY = np.zeros(4, np.uint32)


def histories_of(readers):
    items = np.array([item for own in readers for item in own], np.int32)
    return Histories(np.cumsum([0, *map(len, readers)]), items, np.ones(len(items), np.float32))


def of_each_kind(weights, readers, seed=0):
    """The clusters are all those of these readers."""
    items = np.arange(weights.shape[1], dtype=np.uint32)
    hashes = minhash.random_hashes(np.random.default_rng(seed), minhash.HASHES_PER_KEY * minhash.KEYS, len(items))
    numbers = minhash.cluster_numbers(histories_of([[0], *readers]), hashes, minhash.HASHES_PER_KEY)
    numbers = np.unique(numbers[numbers >= 0]).astype(np.uint32)
    clusters = minhash.Clusters(KEY, items, np.resize(weights, (len(numbers), len(items))), hashes, numbers)
    return clusters, Topics(KEY, items, weights), Profiles(KEY, items, weights)


def statistics(kinds):
    return [partial(minhash.cluster_sizes, hashes=kinds[0].hashes), *(partial(click_sums, groups=g) for g in kinds)]


def squared_norm(vector):
    return sum(value * value for value in vector[vector != 0].tolist())


def model_with(groups):
    """Item i is named i, and all are equally popular."""
    ids = [str(item) for item in groups.items]
    log = pl.DataFrame({"user": ids, "item": ids})
    plain = reticent.build(log, catalog=ids, model="popularity", no_privacy=True, quiet=True)
    return reticent.Model(replace(plain.contents, items=ids, groups=groups))


history = st.lists(st.integers(0, 11), unique=True)
tables = st.lists(st.sampled_from([0, 1e-30, 1]) | st.floats(0, 1, width=32), min_size=36, max_size=36)


@given(st.lists(history, min_size=1, max_size=6), history, st.integers(0, 6), tables, st.integers(0, 9))
@example([[0]], list(range(12)), 0, [0] * 36, 0)
def test_a_reader_moves_each_sum_by_at_most_the_bound_and_nobody_elses_part(others, reader, place, table, seed):
    kinds = of_each_kind(np.array(table, np.float32).reshape(3, 12), [*others, reader], seed)
    for statistic in statistics(kinds):
        without, added, alone = (
            histories_of(readers).total(statistic)
            for readers in (others, [*others[:place], reader, *others[place:]], [reader])
        )
        assert (added - without).tolist() == alone.tolist()
        assert squared_norm(alone) <= BOUND**2


@pytest.mark.parametrize("length", [1, 7, MAX_GROUPED_ITEMS])
def test_a_reader_of_any_length_uses_nearly_all_of_the_bound(length):
    weights = np.random.default_rng(0).random((48, MAX_GROUPED_ITEMS), np.float32)
    for statistic in statistics(of_each_kind(weights, [range(length)])):
        assert (0.99 * BOUND) ** 2 < squared_norm(statistic(histories_of([range(length)]))) <= BOUND**2


@pytest.mark.parametrize("name", NAMES)
def test_every_total_is_noised_and_the_whole_budget_is_spent(magazine, monkeypatch, name):
    totals, noised, total, add_noise = [], [], Histories.total, Curator._add_noise
    monkeypatch.setattr(Histories, "total", lambda *given: totals.append(total(*given)) or totals[-1])
    monkeypatch.setattr(Curator, "_add_noise", lambda *given: noised.append(given[1:]) or add_noise(*given))
    assert reticent.build(magazine[0], catalog=magazine[1], model=name, quiet=True).contents.groups
    assert [id(sums) for sums, _ in noised] == [id(sums) for sums in totals]
    assert sum(share for _, share in noised) == 100


def test_readers_with_half_their_items_in_common_share_one_of_15_keys_of_3_hashes_as_the_formula_says():
    rng, pair = np.random.default_rng(0), histories_of([range(30), range(10, 40)])
    draws = [minhash.cluster_numbers(pair, minhash.random_hashes(rng, 3 * 15, 40), 3) for _ in range(2000)]
    assert np.mean([(one == other).any() for one, other in draws]) == pytest.approx(0.865, abs=0.02)


def test_a_weight_of_0_8_in_a_profile_that_matches_by_0_45_scores_0_6():
    weights = np.array([[0.9, 0.8, 1, 1, 0.55**0.5, 0], [0, 1, 0, 0, 0, 1]], np.float32)  # the first has length 2
    listed = model_with(Profiles(KEY, np.arange(6, dtype=np.uint32), weights)).recommend([0])
    assert {entry.item: entry.score for entry in listed}["1"] == pytest.approx(0.6, abs=1e-4)
    assert [entry.reason for entry in listed] == ["because you read 0"] * 4 + ["popular"]


def test_plsi_finds_a_readers_mixture_and_shares_each_click_by_it():
    weights = np.array([[0.25, 0.25, 0.25, 0.25, 0, 0], [0, 0, 0, 0.25, 0.5, 0.25]], np.float32)
    topics = Topics(KEY, np.arange(6, dtype=np.uint32), weights)
    shares = topics.of_clicks(histories_of([[0, 1, 2, 3, 4]])).amounts
    # Item 3 tells nothing, so the likeliest mixture is three to one.
    np.testing.assert_allclose(shares, [[1, 0]] * 3 + [[0.75, 0.25], [0, 1]], atol=1e-3)
    (last,) = model_with(topics).recommend([0, 1, 2, 3, 4])
    assert last.score == pytest.approx(5 / 15 * 0.25 * 0.25 + 10 / 15 / 6, rel=5e-3)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("has_catalog", [True, False])
def test_groups_beat_popularity_with_and_without_privacy(magazine, name, has_catalog):
    options = {"catalog": magazine[1] if has_catalog else None, "epsilons": [4, None], "draws": 1, "quiet": True}
    results = reticent.evaluate(magazine[0], models=["popularity", name], **options).results
    recalls = [result.metrics["recall"].value for result in results]
    assert min(recalls[2:]) > 1.2 * max(recalls[:2])


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("has_catalog", [True, False])
def test_a_tiny_site_gets_a_list_by_popularity(magazine, name, has_catalog):
    log, catalog = magazine[0].filter(pl.col("user") <= 5), magazine[1] if has_catalog else None
    model = reticent.build(log, catalog=catalog, model=name, quiet=True)
    assert model.contents.groups is None
    assert [entry.reason for entry in model.recommend([3], 2)] == ["popular"] * 2 * has_catalog


def small_kinds():
    return of_each_kind(np.random.default_rng(0).random((3, 6), np.float32), [[0, 2, 4]])


@pytest.mark.parametrize("groups", small_kinds(), ids=NAMES)
def test_a_part_that_breaks_the_format_is_refused(groups):
    contents = model_with(groups).contents
    assert type(file.decode(file.encode(contents)).groups) is type(groups)
    forgeries = [{"items": groups.items + 1}, {"items": groups.items // 2}, {"weights": groups.weights[:0]}]
    forgeries += [{"weights": groups.weights * factor} for factor in (-1, 1e30, np.nan)]
    for name in groups.TYPES:
        table = getattr(groups, name)
        forgeries += [{name: table[..., 1:]}, {name: table.ravel() if table.ndim == 2 else table[None]}]
    for forgery in forgeries:
        with pytest.raises(ModelFileError):
            file.decode(file.encode(replace(contents, groups=replace(groups, **forgery))))


@given(st.sampled_from(small_kinds()), st.data())
def test_a_forged_file_is_refused_or_safe_to_use(groups, data):
    body = zlib.decompress(file.encode(model_with(groups).contents)[44:])
    place = data.draw(st.integers(int.from_bytes(body[:4], "little") // 4 + 1, len(body) // 4 - 1)) * 4
    word = data.draw(st.sampled_from([b"\xff\xff\xff\xff", b"\0\0\x80\x7f", b"\0\0\0\0", b"\1\0\0\0", b"\0\0\x80\x3f"]))
    packed = zlib.compress(body[:place] + word + body[place + 4 :])
    with suppress(ModelFileError):
        forged = file.decode(b"RETICENT" + struct.pack("<I", 1) + hashlib.sha256(packed).digest() + packed)
        assert sorted(entry.item for entry in reticent.Model(forged).recommend([0, 2, 4])) == ["1", "3", "5"]
