import inspect

import polars as pl
import pytest

import reticent
from reticent import OptionError
from reticent.models.combining import Combination, combine

HOWS = ["weighted", "ensemble", "mixed", "switching", "cascade"]


def popular(catalog=None, **readers):
    """A model whose scores are in proportion to these numbers."""
    items = [item for item, count in readers.items() for _ in range(count)]
    log = pl.DataFrame({"user": range(len(items)), "item": items})
    return reticent.build(log, catalog=catalog, model="popularity", no_privacy=True, quiet=True)


def order(recommender, *history, **options):
    return "".join(entry.item for entry in recommender.recommend(*history, **options))


@pytest.fixture
def pair():
    return popular(a=9, b=8, c=2, d=1), popular(e=5, c=4, b=3, f=1)


def test_weighted_adds_stretched_scores(pair):
    listed = combine(*pair, weights=[3, 1]).recommend()
    expected = {"b": 0.75 * 7 / 8 + 0.25 / 2, "a": 0.75, "c": 0.75 / 8 + 0.25 * 3 / 4, "e": 0.25, "d": 0, "f": 0}
    assert [entry.item for entry in listed] == list(expected)
    assert [entry.score for entry in listed] == pytest.approx(list(expected.values()), abs=3e-3)


def test_an_ensemble_adds_reciprocal_ranks(pair):
    listed = combine(*pair, how="ensemble").recommend(n=3)
    assert [entry.item for entry in listed] == ["b", "c", "a"]
    assert [entry.score for entry in listed] == pytest.approx([(1 / 62 + 1 / 63) / 2] * 2 + [1 / 122])


def test_mixed_takes_turns_by_weight(pair):
    assert order(combine(*pair, how="mixed")) == "aebcdf"
    assert order(combine(pair[0], popular(x=2, y=1), how="mixed", weights=[2, 1])) == "axbcyd"


def test_a_cascade_reorders_only_what_the_first_model_puts_forward(pair):
    assert order(combine(*pair, how="cascade", depth=3)) == "cbad"
    assert order(combine(*pair, popular(d=3, b=2, c=1), how="cascade")) == "bcad"


def test_switching_takes_the_first_model_that_knows_the_reader(model, pair):
    switching = combine(model, pair[0], how="switching")
    assert switching.recommend([3, 5]) == model.recommend([3, 5])
    assert order(switching, ["b"], n=3) == "acd"


@pytest.mark.parametrize("how", HOWS)
def test_pages_make_up_one_list_of_all_that_passes(model, magazine, how):
    content = reticent.build(catalog=magazine[1][100:], model="content", quiet=True)
    both, options = combine(model, content, how=how, depth=25), {"deny": [9], "allow": range(1, 201)}
    whole = both.recommend({3: 1, 150: 1, 8: 0}, 1000, **options)
    assert sorted(int(entry.item) for entry in whole) == sorted(set(range(1, 201)) - {3, 150, 8, 9})
    pages = [both.recommend({3: 1, 150: 1, 8: 0}, 30, page=page, **options) for page in range(1, 9)]
    assert [entry for page in pages for entry in page] == whole
    assert whole[0].reason.startswith("because you read")


@pytest.mark.parametrize("how", HOWS)
def test_what_one_catalogue_says_of_an_item_binds_all_the_models(pair, how):
    catalog = {"item": list("abcd"), "stock": [0, 1, 1, 1], "expires": [None, "2020-01-01", None, None]}
    catalog |= {"category": list("xxxy"), "url": [f"https://example.org/{item}" for item in "abcd"]}
    both = combine(pair[0], popular(pl.DataFrame(catalog), a=2, d=1), how=how)
    assert sorted(order(both)) == ["c", "d"]
    assert sorted(order(both, now=0)) == ["b", "c", "d"]
    assert order(both, categories="X") == order(both, ["https://example.org/d"]) == "c"


def test_it_states_the_epsilon_that_the_ledger_adds_up(magazine, pair):
    log, catalog = magazine
    first, second = (reticent.build(log, catalog=catalog, model="popularity", quiet=True) for _ in range(2))
    content = reticent.build(catalog=catalog, model="content", quiet=True)
    assert combine(first, second, content).epsilon == pytest.approx(reticent.Ledger().spending("table").epsilon)
    assert repr(combine(first, second)) == "Combination('weighted', ['popularity', 'popularity'], ε=1.45, δ=2e-06)"
    assert (combine(first, first, content).epsilon, combine(content).epsilon) == (1, 0)
    assert combine(first, pair[0]).epsilon is None


def test_it_takes_what_a_model_takes():
    ours, theirs = (inspect.signature(kind.recommend).parameters for kind in (Combination, reticent.Model))
    assert ours == theirs


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"how": "best"}, "how must be"),
        ({"weights": [1]}, "for each model"),
        ({"weights": [1, 0]}, "positive"),
        ({"weights": [1, float("nan")]}, "positive"),
        ({"how": "cascade", "weights": [1, 2]}, "no weights"),
        ({"depth": 0}, "depth"),
    ],
)
def test_mistakes_are_named(pair, options, message):
    with pytest.raises(OptionError, match=message):
        combine(*pair, **options)


def test_a_list_of_models_is_a_mistake_too(pair):
    with pytest.raises(OptionError, match="argument of its own"):
        combine(list(pair))
