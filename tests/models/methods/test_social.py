from collections import Counter

import numpy as np
import polars as pl
import pytest

import reticent
from rated import table_of


def edges(text, names=("user", "item")):
    return pl.DataFrame([tuple(pair) for pair in text.split()], list(names), orient="row")


def friends(settings, links="tx ty ax ay bx cz"):
    return reticent.build(edges(links), model=f"friends:{settings}", no_privacy=True, quiet=True)


def first_suggestions(model, times):
    """Each with another key, since one key always gives a request the same answer."""
    for number in range(times):
        model.contents.method.key[:4] = np.array([number], "<u4").view(np.uint8)
        yield model.recommend([], 1, allow=list("abc"), reader="t")[0].item


def with_open_key(model):
    object.__setattr__(model.contents.method, "key", np.zeros(32, np.uint8))
    return model


def test_the_exponential_mechanism_has_its_published_chances_and_accuracy():
    chosen = Counter(first_suggestions(with_open_key(friends("noise=gumbel")), 3000))
    assert [chosen[item] / 3000 for item in "abc"] == pytest.approx([0.665, 0.245, 0.090], abs=0.025)
    assert (2 * chosen["a"] + chosen["b"]) / 6000 == pytest.approx(0.788, abs=0.02)


def test_with_laplace_noise_one_link_changes_a_chance_by_no_more_than_epsilon_allows():
    with_link, without = (
        Counter(first_suggestions(with_open_key(friends("epsilon=0.7", f"tx ty ax ay bx cz {more}")), 2000))
        for more in ("cx", "")
    )
    assert 1.3 < with_link["c"] / without["c"] < np.exp(0.7) * 1.15


def test_a_suggestion_is_never_oneself_or_a_friend_and_shows_nothing_but_its_place():
    model = friends("epsilon=1000")
    listed = model.recommend([], 10, reader="t")
    assert [entry.item for entry in listed[:2]] == ["a", "b"]
    assert sorted(entry.item for entry in listed) == list("abcz")
    assert [entry.score for entry in listed] == pytest.approx([1, 1 / 2, 1 / 3, 1 / 4])
    assert {entry.reason for entry in listed} == {"friends in common, or chance"}
    noisy = friends("epsilon=0.01")
    assert noisy.recommend(["x", "y"], 10) == noisy.recommend(["y", "x"], 10)


def test_trust_counts_in_full_for_those_trusted_and_by_half_one_step_further():
    log = table_of({"a": "33-", "b": "335", "c": "331", "d": "331", "e": "335"})

    def lift(links):
        model = reticent.build(
            log, model="trust", graph=edges(links, ["source", "target"]), no_privacy=True, quiet=True
        )
        return model.predict({1: 3, 2: 3}, [3], reader="a")[0] - model.predict({1: 3, 2: 3}, [3])[0]

    direct = lift("ab")
    assert direct > 0.2
    assert lift("ac") == pytest.approx(-direct, abs=1e-5)
    assert lift("az zb") == pytest.approx(direct * 7 * 0.5 / 6.5, abs=1e-5)
    assert lift("ay yz zb") == lift("ba") == 0


def test_trust_needs_a_graph_of_the_same_people():
    log = table_of({"a": "35"})
    with pytest.raises(reticent.OptionError, match="needs a --graph"):
        reticent.build(log, model="trust", no_privacy=True)
    with pytest.raises(reticent.DataError, match="Nobody in the graph"):
        reticent.build(log, model="trust", graph=edges("xy", ["source", "target"]), no_privacy=True, quiet=True)
