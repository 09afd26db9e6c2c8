import polars as pl
import pytest

from reticent.data.interactions import read_interactions
from reticent.data.likes import RatingScale, collect


def strength(rows, columns, scale=None):
    log = read_interactions(pl.DataFrame([("u", "a", *row) for row in rows], ["user", "item", *columns], orient="row"))
    return collect(log, scale).strengths.tolist()


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        (["view", "view", "view"], 1),
        (["view", "purchase", "view"], 4),
        (["impression"], 0),
        (["like", "impression"], 2),
        (["like", "dislike"], 0),
        (["dislike", "view"], 0),
        (["dislike", "like"], 2),
    ],
)
def test_events_about_one_item_merge(events, expected):
    rows = [(event, 1_700_000_000 + second) for second, event in enumerate(events)]
    assert strength(rows, ["event", "time"]) == strength(rows[::-1], ["event", "time"]) == [expected]


def test_without_times_a_dislike_stands():
    assert strength([("dislike",), ("like",)], ["event"]) == [0]
    assert strength([("dislike", None), ("like", 1_700_000_000)], ["event", "time"]) == [0]


@pytest.mark.parametrize(
    ("ratings", "expected"), [([0], 0), ([2.5], 0), ([3], 1), ([5, 1], 0), ([1, 5], 1), ([1, None], 0)]
)
def test_the_latest_rating_counts_and_zero_is_one(ratings, expected):
    rows = [
        (None if rating is None else float(rating), 1_700_000_000 + second) for second, rating in enumerate(ratings)
    ]
    assert strength(rows, ["rating", "time"], RatingScale(0, 5)) == [expected]


def test_a_reader_on_a_wider_scale_is_held_to_it():
    log = read_interactions(pl.DataFrame({"user": [1, 1, 2], "item": ["a", "b", "a"], "rating": [4, 10, 4]}))
    assert collect(log, RatingScale(0, 5)).strengths.tolist() == [0, 1, 1]
