import numpy as np
import polars as pl
import pytest
from pytest import approx  # noqa: PT013
from scipy.sparse.csgraph import shortest_path

from reticent.errors import DataError, OptionError
from reticent.exposure import rings
from reticent.exposure.fuzzy import visibility

FOUR = "phone,city,job\n1,1,1\n1,1,0\n1,0,0\n1,0,0\n"


def test_the_privacy_quotient_of_four_users(score):
    exposure = score(FOUR, "privacy-quotient")
    assert exposure.attributes["sensitivity"].to_list() == [0, 0.5, 0.75]
    assert exposure.scores["score"].to_list() == approx([0.4375, 0.2917, 0.1458, 0.1458], abs=5e-5)


def test_maximilien_adds_the_sensitivities_of_what_is_shown(score):
    assert score(FOUR, "maximilien").changes.rows() == [
        ("1", 1.25, "hide attribute", "job", 0.5),
        ("2", 0.5, "hide attribute", "city", 0),
        ("3", 0, "none", None, 0),
        ("4", 0, "none", None, 0),
    ]


def test_graded_maximilien_takes_the_naive_thresholds(scores):
    # A quarter stay below level 1 and three quarters below level 2, so β is (1/4 + 3/4)/2 and 3/4.
    assert scores("user,a\nw,0\nx,1\ny,1\nz,2\n", "maximilien") == [0, 0.5, 0.5, 1.5]


def test_pidx_and_its_threshold(score):
    exposure = score("user,a,b\nx,1,0\ny,0,0\nz,1,1\n", "PIDX", sensitivity={"a": 1, "B": 3}, threshold=25)
    assert exposure.scores["score"].to_list() == [25, 0, 100]
    assert exposure.alerts.to_list() == [True, False, True]


def test_by_default_a_rare_disclosure_weighs_more_and_a_universal_one_still_counts(scores):
    rare, common, _, least = scores("a,b,c\n1,1,0\n1,0,1\n1,0,1\n1,0,0\n")
    assert rare > common > least > 0
    assert scores("user,city,job\nx,Oslo,cook\ny,Rome,vet\n") == [100, 100]


def test_renner_counts_the_people_in_each_audience(scores):
    profiles = "user,photo\na,friends\nb,friends of friends\nc,everyone\nd,only me\ne,friends\n"
    path = "a,b\nb,c\nc,d\nd,e\ne,stranger\n"
    assert scores(profiles, "renner", path, sensitivity={"photo": 10}) == approx([2, 6, 10, 0, 4])
    assert scores(profiles, "renner") == approx([1 / 3, 2 / 3, 1, 0, 1 / 3])


@pytest.mark.parametrize("top", [1, 3])
def test_functionality_against_shortest_paths(score, town, top):
    levels = np.random.default_rng(0).integers(top + 1, size=(60, 4))
    links = np.zeros((60, 60))
    links[town[1]["a"], town[1]["b"]] = 1
    distances = shortest_path(links, directed=False, unweighted=True)
    shown = {k: (levels >= k) * (levels < k).mean(axis=0) for k in range(1, top + 1)}
    seen, own = sum((distances == k) @ shown[k].sum(axis=1) for k in shown), sum(shown.values())
    changes = score(pl.DataFrame(levels, list("abcd")).with_row_index("user"), "functionality", town[1]).changes
    assert changes["score"].to_list() == approx(seen / (1 + own.sum(axis=1)))
    assert changes["score_after"].to_list() == approx(seen / (1 + own.sum(axis=1) - own.max(axis=1)))


def test_a_search_too_large_is_refused(score, monkeypatch):
    monkeypatch.setattr(rings, "MAX_STEPS", 3)
    with pytest.raises(DataError, match="within 2 links"):
        score("user,photo\na,friends\nb,everyone\nc,friends\n", "renner", "a,b\nb,c\n")


@pytest.mark.parametrize("method", ["pidx", "renner", "maximilien", "quotient", "aghasian", "pscore"])
def test_the_change_is_the_best_of_hiding_each_attribute(score, scores, method):
    levels = np.random.default_rng(1).integers(4, size=(12, 3))
    weights = {"a": 0.9, "b": 0.5, "c": 0.7}
    changes = score(pl.DataFrame(levels, list(weights)), method, sensitivity=weights).changes
    for person in range(3):
        tried = {}
        for place, name in enumerate(weights):
            hidden = levels.copy()
            hidden[person, place] = 0
            # One more row, so that the population, which the advice holds fixed, keeps the person as they were.
            both = pl.DataFrame(np.vstack([np.tile(levels, (200, 1)), hidden[person]]), list(weights))
            tried[name] = scores(both, method, sensitivity=weights)[-1]
        assert changes["score_after"][person] == approx(min(tried.values()), rel=2e-3)
        assert tried[changes["target"][person]] == approx(min(tried.values()), rel=2e-3)


def test_fuzzy_visibility():
    assert visibility(4, 3, 50) == 1
    assert visibility(1, 1, 0) == 0
    assert visibility(2.5, 2, 50) == 0.5
    # Two rules fire: high, medium, medium gives 0.5, and high, medium, high gives 1.
    assert visibility(4, 2, 2) == approx(2 / (1 + np.exp(-2)) - 1)


def test_the_same_attribute_on_more_networks_is_more_exposed(score, tmp_path):
    (tmp_path / "one.csv").write_text("user,City,phone\nx,public,only me\ny,public,only me\n")
    (tmp_path / "two.csv").write_text("id;city\nz;only me\nx;friends\n")
    files = score([tmp_path / "one.csv", tmp_path / "two.csv"])
    assert files.method == "aghasian"
    assert dict(files.scores.rows()) == approx({"x": np.tanh(1) / 2, "y": 0.25, "z": 0})
    rows = "user,network,city,phone\nx,a,public,only me\ny,a,public,only me\nz,b,only me,\nx,b,friends,\n"
    assert score(rows).scores.equals(files.scores)
    assert score(rows, ease={"city": 3}).scores["score"].to_list() == [0.5, 0.5, 0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "best"}, "one of pidx"),
        ({"method": "privometer"}, "Give --graph"),
        ({"sensitivity": {"age": 1}}, "names age"),
        ({"sensitivity": {"job": -1}}, "number from 0"),
        ({"sensitivity": {"job": float("nan")}}, "number from 0"),
        ({"sensitivity": {"job": 0, "city": 0, "phone": 0}}, "no attribute counts"),
        ({"method": "irt", "sensitivity": {"job": 1}}, "no use for --sensitivity"),
        ({"ease": {"job": 4}}, "from 1 to 3"),
        ({"threshold": float("nan")}, "must be a number"),
        ({"levels": ["a", "b"]}, "No column"),
    ],
)
def test_an_impossible_demand_says_why(score, options, cause):
    with pytest.raises(OptionError, match=cause):
        score(FOUR, **options)
