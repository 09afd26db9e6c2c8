import polars as pl
import pytest

from reticent import OptionError
from reticent.shilling import attack


@pytest.fixture
def fakes(genuine, target):
    """The fakes' rows on the target and on other items, beside each item's genuine mean and count."""

    def rows(kind, table=genuine, **options):
        made = attack(table, kind=kind, quiet=True, **{"targets": [target], "size": 0.1} | options).to_frame()
        assert made.filter(fake=0).drop("fake").cast(table.schema).equals(table)
        assert not made.select("user", "item").is_duplicated().any()
        items = table.group_by("item").agg(usual=pl.col("rating").mean(), raters=pl.len())
        made = made.filter(fake=1).cast({"item": pl.Int64}).join(items, on="item")
        return made.filter(item=target), made.filter(pl.col("item") != target)

    return rows


def conformity(rows):
    return rows.select(pl.corr("rating", "usual")).item()


def test_random_and_average_fillers(genuine, fakes):
    on_target, fillers = fakes("random", fillers=20)
    assert (on_target["rating"].to_list(), len(fillers)) == ([5] * 50, 1000)
    assert set(fillers["rating"]) == {1, 2, 3, 4, 5}
    assert fillers["rating"].mean() == pytest.approx(genuine["rating"].mean(), abs=0.1)
    assert abs(conformity(fillers)) < 0.1
    assert conformity(fakes("average")[1]) > 0.4
    assert conformity(fakes("average", intent="wreck", targets=[])[1]) < -0.4
    assert fakes("Average over popular")[1]["raters"].min() >= genuine["item"].value_counts()["count"].quantile(0.79)


def test_selected_items_and_extreme_fillers(genuine, fakes):
    most_rated = genuine["item"].value_counts(sort=True)["item"][:3]
    assert fakes("bandwagon")[1].filter(pl.col("item").is_in(set(most_rated)))["rating"].to_list() == [5] * 150
    others = fakes("segment", selected=[0, 1])[1]
    assert others["rating"].to_list() == [5 if item < 2 else 1 for item in others["item"]]
    assert fakes("segment")[1].filter(rating=5)["item"].n_unique() == 5
    for intent, ends in (("push", [{5}, {1}]), ("nuke", [{1}, {5}])):
        assert [set(rows["rating"]) for rows in fakes("love/hate", intent=intent)] == ends


def test_obfuscation(fakes):
    assert sorted(fakes("average", target_shift=0.2)[0]["rating"]) == [4] * 10 + [5] * 40
    on_target, fillers = fakes("love-hate", noise=1)
    assert set(on_target["rating"]) == {5}
    assert (fillers["rating"] > 1).mean() == pytest.approx(0.31, abs=0.05)  # P(Normal > 0.5)
    shifted = fakes("love-hate", user_shift=1)[1].group_by("user").agg("rating")["rating"]
    assert shifted.list.n_unique().max() == 1
    assert shifted.list.first().n_unique() > 1


def test_another_scale(genuine, fakes):
    on_target, fillers = fakes("random", genuine.with_columns(rating=5 * pl.col("rating") - 15), target_shift=1)
    assert (set(on_target["rating"]), set(fillers["rating"])) == ({5}, {-10, -5, 0, 5, 10})


def test_a_log_of_clicks_with_times_attacked_twice(genuine, target):
    clicks = genuine.drop("rating").with_columns(time=1_600_000_000 + 1000 * pl.int_range(pl.len()))
    options = {"kind": "bandwagon", "targets": target, "accounts": 7, "fillers": 4, "days": 2, "quiet": True}
    once = attack(clicks, **options)
    frame = once.to_frame()
    assert (frame.columns, once.cost, once.fake.sum()) == (["user", "item", "time", "fake"], 70, 7)
    assert (frame["time"].max() - frame.filter(fake=1)["time"].min()).total_seconds() < 2.1 * 86_400
    assert frame.equals(attack(clicks, **options).to_frame())
    assert not frame.equals(attack(clicks, **options, seed=1).to_frame())
    twice = attack(frame, **options).to_frame()
    assert [twice.filter(fake=fake)["user"].n_unique() for fake in (0, 1)] == [500, 14]
    with pytest.raises(OptionError, match="need ratings"):
        attack(clicks, **options, intent="nuke")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "clever"}, "--kind must be one of random"),
        ({"targets": ["nothing"]}, "--target nothing is not an item"),
        ({"targets": []}, "give --target"),
        ({"size": 5}, "--size is a share"),
        ({"noise": float("nan")}, "--noise must be a number"),
        ({"accounts": 10**9}, "from 1 to 50,000,000 ratings"),
    ],
)
def test_mistakes_are_named(genuine, options, message):
    with pytest.raises(OptionError, match=message):
        attack(genuine, quiet=True, **{"kind": "random", "targets": [0]} | options)
