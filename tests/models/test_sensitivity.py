"""Whatever one reader's rows are, adding them moves no sum by more than the bound."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from reticent.data.histories import Histories
from reticent.data.interactions import Interactions, read_interactions
from reticent.data.likes import RatingScale, collect
from reticent.models.counts import census, item_counts, shortened
from reticent.models.links import MAX_LEARNED_ITEMS
from reticent.models.pairs import PairFrame, pair_sums, split
from reticent.models.ratings import scale_votes
from reticent.privacy.bounds import BOUND
from reticent.privacy.curator import Noisy
from reticent.privacy.selection import MAX_ITEMS_PER_READER

ITEMS = 12
weights = st.sampled_from([-1, 0, 1, 4, 1e-45, 1e-20, 1e20, 3e38, np.inf]) | st.floats(0.125, 1000)
ratings = st.sampled_from([np.nan, -10, 0, 1, 5, 10, 1e30])
rows = st.lists(st.tuples(st.integers(0, ITEMS - 1), weights, ratings, st.integers(0, 3)), min_size=1, max_size=40)
counts = st.lists(st.sampled_from([1e-6, 1, 1e9]) | st.floats(1, 1e5), min_size=ITEMS, max_size=ITEMS)


def log_of(readers):
    table = np.array([(user, *row) for user, own in enumerate(readers) for row in own]).reshape(-1, 5).T
    return Interactions(
        user_ids=pl.Series(range(len(readers))).cast(pl.String),
        item_ids=pl.Series(range(ITEMS)).cast(pl.String),
        users=table[0].astype(np.int32),
        items=table[1].astype(np.int32),
        weights=table[2].astype(np.float32),
        ratings=table[3].astype(np.float32),
        times=table[4].astype(np.int64),
    )


def all_sums(readers, frame):
    log = log_of(readers)
    liked = collect(log, RatingScale(0, 5)).liked()
    statistics = [census, lambda block: item_counts(block, ITEMS), lambda block: pair_sums(block, frame)]
    return [scale_votes(log), *(liked.total(statistic) for statistic in statistics)]


def squared_norm(vector):
    return sum(value * value for value in vector[vector != 0].tolist())


def one_reader(strengths):
    items = np.flatnonzero(strengths).astype(np.int32)
    return Histories(np.array([0, len(items)]), items, np.asarray(strengths, np.float32)[items])


@given(st.lists(rows, min_size=1, max_size=6), rows, st.integers(0, 6), counts)
@example([[(0, 1, 5, 0)]], [(item, 1, 5, 0) for item in range(ITEMS)], 0, [7.0] * ITEMS)
@example([[(0, 1, 5, 0)]], [(0, 1, 5, 0), (1, 1, 5, 0)] * 500, 1, [7.0] * ITEMS)
@example([[(0, 1, 5, 0)]], [(0, 3e38, 5, 0), (1, 1e-45, 5, 0)], 0, [1e9] + [1e-6] * (ITEMS - 1))
def test_neighbouring_logs_differ_by_at_most_the_bound(others, reader, place, noisy_counts):
    frame = PairFrame.from_counts(np.array(noisy_counts))
    neighbours = all_sums(others, frame), all_sums([*others[:place], reader, *others[place:]], frame)
    for without, added, alone in zip(*neighbours, all_sums([reader], frame), strict=True):
        assert squared_norm(added - without) <= BOUND**2
        assert (added - without).tolist() == alone.tolist()  # nobody else's part has changed


@pytest.mark.parametrize("falloff", [0, 1, 4])
def test_a_reader_of_every_item_in_the_largest_model_is_within_the_bound(falloff):
    frame = PairFrame.from_counts(1e7 / np.arange(1.0, MAX_LEARNED_ITEMS + 1) ** falloff)
    sums = pair_sums(one_reader(np.ones(MAX_LEARNED_ITEMS)), frame)
    assert 0.98 * BOUND < np.linalg.norm(sums.astype(np.float64)) <= BOUND


@pytest.mark.parametrize("length", [2, 3, 10, 150])
def test_an_ordinary_reader_uses_nearly_all_of_the_bound_on_their_own_pairs(length):
    rng = np.random.default_rng(length)
    frame = PairFrame.from_counts(1e4 / np.arange(1.0, 201))
    liked = rng.permutation(200) < length
    sums = pair_sums(one_reader(liked), frame)
    assert (0.99 * BOUND) ** 2 < squared_norm(sums) <= BOUND**2

    expected = np.zeros((200, 200))
    for i, j in combinations(np.flatnonzero(liked), 2):
        expected[i, j] = expected[j, i] = frame.weights[i] * frame.weights[j]
    parts = split(Noisy(sums / BOUND, 0), frame, np.arange(200))
    restored = parts.centred + parts.popular
    np.testing.assert_allclose(restored / restored.max(), expected / expected.max(), atol=2e-3)


@pytest.mark.parametrize("length", [1, 2, 3, 5, 10, 1000, 100_000])
def test_a_reader_adds_one_over_the_root_of_their_length_to_each_count(length):
    counts = item_counts(one_reader(np.ones(length)), length)
    np.testing.assert_allclose(counts / BOUND, length**-0.5, rtol=2e-4)
    assert counts.max() <= BOUND / length**0.5  # which the threshold of set selection relies on


def test_selection_sees_a_limited_and_random_part_of_a_long_history():
    first, second = (shortened(one_reader(np.ones(3000))).items.tolist() for _ in range(2))
    assert len(first) == len(second) == MAX_ITEMS_PER_READER
    assert first != second


cells = st.tuples(
    st.sampled_from(["a", "b", "7", "007"]),
    st.sampled_from(["", "", "1", "4", "9", "-3", "x"]),
    st.sampled_from(["view", "purchase", "dislike"]),
    st.sampled_from(
        ["", "0", "45366", "45367.5", "01/02/2024", "02/03/2024", "13/02/2024", "02/13/2024", "1700000000"]
    ),
).map(",".join)


@given(st.lists(cells, max_size=6), st.lists(cells, min_size=1, max_size=3), st.booleans())
@example(["b,,view,"], ["a,4,view,"], False)
@example(["b,,dislike,01/02/2024", "b,,purchase,02/03/2024"], ["a,,view,13/02/2024"], False)
@example(["b,,dislike,45366", "b,,purchase,45367.5"], ["a,,view,0"], True)
def test_one_readers_lines_never_change_how_anothers_are_read(tmp_path_factory, others, newcomers, come_first):
    path = tmp_path_factory.mktemp("neighbours") / "log.csv"

    def as_read(lines):
        path.write_text("\n".join(["user,item,rating,event,time", *lines]))
        log = read_interactions(path)
        history = collect(log, RatingScale(0, 5)).readers(np.array([log.user_ids.index_of("other")]))
        return log.ratings is None, dict(zip(log.item_ids[history.items], history.strengths, strict=True))

    others = [f"other,{line}" for line in [*["c,,view,01/02/2024"] * 10, *others]]
    newcomers = [f"new,{line}" for line in newcomers]
    assert as_read(newcomers + others if come_first else others + newcomers) == as_read(others)
