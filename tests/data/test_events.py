import numpy as np
import polars as pl
import pytest

from reticent.errors import DataError, OptionError


def events(*kinds, column="event_type"):
    return f"user,item,{column}\n" + "".join(f"u,{item},{kind}\n" for item, kind in enumerate(kinds))


def test_usual_events_have_weights_and_a_dislike_is_no_like(read):
    log = read(events("VIEW", "Like", "add_to_cart", "purchase", "impression", "Thumbs-Down", "remove from cart"))
    assert log.weights.tolist() == [1, 2, 3, 4, 0, -1, -1]


def test_an_unknown_event_needs_a_weight(read):
    content = events("view", "meh", "3")
    with pytest.raises(DataError, match=r"3, meh.*--event-weight TYPE=W"):
        read(content)
    assert read(content, event_weights={"MEH": -2, "view": 0.5, "3": 9}).weights.tolist() == [0.5, -2, 9]
    assert read(content, event="none").weights is None


def test_a_yes_or_no_column_is_an_event(read):
    assert read(events("TRUE", "false", "1", "0", "", "-1", column="liked")).weights.tolist() == [1, 0, 1, 0, 0, -1]
    assert read(events("yes", "no", column="is_disliked")).weights.tolist() == [-1, 1]
    assert read(pl.DataFrame({"user": 1, "item": [1, 2], "clicked": [True, False]})).weights.tolist() == [1, 0]


def test_a_column_called_type_counts_only_if_it_holds_events(read):
    assert read(events("like", "dislike", column="type")).weights.tolist() == [2, -1]
    assert read(events("article", "video", column="type")).weights is None


def test_rated_and_unrated_events_mix(read):
    log = read("user,item,event,rating\nu,a,view,\nu,b,rate,2\nu,c,,\n")
    np.testing.assert_array_equal(log.ratings, [np.nan, 2])
    assert log.notes[-1].startswith("Skipped 1 row with no event type")


def test_weights_must_be_usable(read):
    with pytest.raises(OptionError, match="finite"):
        read(events("view"), event_weights={"view": float("nan")})
    with pytest.raises(DataError, match="needs a column of event types"):
        read("user,item\nu,a\n", event_weights={"view": 1})
    assert np.isfinite(read(events("view"), event_weights={"view": 1e300}).weights).all()
