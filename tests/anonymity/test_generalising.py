import math
from collections import Counter
from itertools import product

import polars as pl
import pytest

from anonymity_cases import QUASI, TOWN_HIERARCHY, TOWNS, covered, faults, penalty, people, read_rows
from reticent import DataError, OptionError
from reticent.anonymity import anonymize, check, methods

METHODS = ["local", "mondrian", "samarati", "top-down", "bottom-up"]
WEIGHTS = {"acne": 1, "flu": 1, "gout": 0.5, "mumps": 0.5, "ulcer": 0, "shingles": 0}
DEMANDS = [
    ("illness", {"k": 5}),
    ("illness", {"k": 3, "l": 3, "alpha": 0.4}),
    ("illness", {"l": 3, "diversity": "entropy", "p": 4}),
    ("illness", {"k": 2, "l": 3, "c": 1.5}),
    ("illness", {"k": 4, "t": 0.25}),
    ("illness", {"l": 2, "min_weight": 3}),
    ("pay", {"k": 4, "t": 0.1}),
    ("pay", {"k": 4, "t": 0.1, "n": 40}),
]
TABLE = people(200)


def release_of(table=TABLE, quasi=QUASI, **options):
    return anonymize(table, quasi=quasi, quiet=True, **options)


@pytest.mark.parametrize(
    ("method", "sensitive", "demands"),
    # Only local recoding has its own statement of each demand.
    [(method, *case) for method in METHODS for case in (DEMANDS if method == "local" else DEMANDS[1::3])],
)
def test_the_file_meets_the_demands_covers_each_value_and_has_the_stated_penalty(method, sensitive, demands, tmp_path):
    weights, quasi = WEIGHTS if "min_weight" in demands else None, QUASI[: 4 if method == "local" else 3]
    options = {"sensitive": sensitive, "weights": weights, "hierarchies": {"town": TOWN_HIERARCHY}, **demands}
    release = release_of(quasi=quasi, method=method, keep="name", **options)
    release.save(tmp_path / "out.csv")
    rows, originals = read_rows(tmp_path / "out.csv"), TABLE.rows_by_key("name", named=True, unique=True)

    assert not faults(rows, quasi, sensitive, demands, weights)
    assert len({row["name"] for row in rows}) == len(rows) >= (200 if method in METHODS[:2] else 190)
    for row in rows:
        original = originals[row["name"]]
        assert row[sensitive] == original[sensitive]
        assert all(covered(row[name], [original[name]]) for name in quasi)
    assert release.penalty == pytest.approx(penalty(rows, TABLE, quasi))
    assert release.penalty < 0.9
    assert check(tmp_path / "out.csv", quasi=quasi, **options) == release.assessment


def test_mondrian_makes_four_pairs_of_eight_numbers():
    cells = release_of(pl.DataFrame({"x": range(1, 9)}), "x", k=2, method="mondrian").table["x"]
    assert Counter(cells) == {"[1, 2]": 2, "[3, 4]": 2, "[5, 6]": 2, "[7, 8]": 2}


@pytest.mark.parametrize("suppress", [0, 0.1])
@pytest.mark.parametrize("demands", [{"k": 4}, {"k": 2, "l": 3}])
def test_samarati_finds_the_best_of_all_levels(suppress, demands):
    ladders = {"town": [str, TOWNS.get], "zip": [str, *(lambda code, n=n: code[:n] + "*" for n in (4, 3, 2))]}
    paths = {name: [[step(v) for step in steps] for v in set(TABLE[name])] for name, steps in ladders.items()}
    penalties = []
    for steps in product(*([*steps, lambda _: "*"] for steps in ladders.values())):
        rows = [row | {"town": steps[0](row["town"]), "zip": steps[1](row["zip"])} for row in TABLE.to_dicts()]
        groups = pl.DataFrame(rows).partition_by("town", "zip")
        kept = [row for g in map(pl.DataFrame.to_dicts, groups) if not faults(g, [], "illness", demands) for row in g]
        penalties.append(penalty(kept, TABLE, ladders) if len(kept) >= 200 * (1 - suppress) else math.inf)
    hierarchies = {name: pl.DataFrame(rows, orient="row") for name, rows in paths.items()}
    options = {"sensitive": "illness", "hierarchies": hierarchies, "suppress": suppress, **demands}
    assert release_of(quasi=list(ladders), method="samarati", **options).penalty == pytest.approx(min(penalties))


def test_local_recoding_borrows_no_more_rows_than_an_outlier_needs():
    table = pl.DataFrame({"job": ["clerk"] * 500 + ["astronaut"]})
    assert Counter(release_of(table, "job", k=5).table["job"]) == {"clerk": 496, "*": 5}


def test_local_recoding_beats_the_other_methods_and_refining_pays():
    local, *others = (release_of(k=5, method=method).penalty for method in METHODS)
    assert local < release_of(k=5, rounds=0).penalty
    assert local < min(others)


def test_n_t_closeness_costs_less_than_t_closeness_where_populations_differ():
    table = people(400).with_columns(ward=pl.col("illness").is_in(["acne", "flu", "gout"]))
    options = {"quasi": ["ward", "age"], "sensitive": "illness", "k": 4, "t": 0.2}
    assert release_of(table, n=100, **options).penalty < release_of(table, **options).penalty / 2


def test_na_is_not_one_of_the_l_values():
    rows = release_of(TABLE.with_columns(pl.col("illness").replace("flu", "NA")), sensitive="illness", l=2).table
    assert rows.group_by(QUASI).agg(pl.col("illness").replace("NA", None).drop_nulls().n_unique())["illness"].min() == 2


def test_several_sensitive_columns_are_each_protected():
    rows = release_of(sensitive=["illness", "pay"], k=3, l=3, t=0.3).table.to_dicts()
    assert not any(faults(rows, QUASI, name, {"k": 3, "l": 3, "t": 0.3}) for name in ("illness", "pay"))


@pytest.mark.parametrize(("demands", "most"), [({}, 0.05), ({"l": 3}, 0.05), ({"t": 0.5}, 0.07)])
def test_the_penalty_on_adult(demands, most, public_data):
    quasi = ["sex", "age", "race", "marital-status", "education", "native-country", "workclass"]
    options = {"sensitive": "occupation", "hierarchies": public_data / "adult" / "hierarchies", "k": 10, **demands}
    assert release_of(public_data / "adult" / "adult.csv", quasi, **options).penalty < most


def test_other_columns_are_dropped_and_rows_are_shuffled_anew():
    assert release_of(sensitive="pay", k=5).table.columns == [*QUASI, "pay"]
    one, other = (release_of(keep="name", k=5).table["name"].to_list() for _ in range(2))
    assert len({tuple(one), tuple(other), tuple(TABLE["name"])}) == 3


def test_a_fault_in_the_search_is_caught_before_anything_is_released(monkeypatch):
    monkeypatch.setattr(methods, "mondrian_classes", lambda problem: problem.domains[0].codes)
    with pytest.raises(DataError, match="failed its last check, of k"):
        release_of(k=5, method="mondrian")


@pytest.mark.parametrize(
    ("demands", "reason"),
    [
        ({"k": 201}, "only 200 rows"),
        ({"l": 7}, "illness has only 6 different values"),
        ({"l": 6, "diversity": "entropy"}, "even the whole of illness has only 5"),
        ({"l": 6, "c": 1}, "needs c above"),
        ({"alpha": 0.1}, "one has 0.2"),
        ({"t": 0.1, "n": 300}, "only 200 rows"),
        ({"min_weight": 500, "weights": WEIGHTS}, "weighs only"),
    ],
)
def test_an_impossible_demand_says_why(demands, reason):
    with pytest.raises(OptionError, match=reason):
        release_of(sensitive="illness", **demands)
