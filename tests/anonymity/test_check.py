import math

import pandas as pd
import polars as pl
import pytest

from anonymity_cases import classes, distance, faults, people
from reticent import DataError
from reticent.anonymity import check

DISEASES = ["Acne", "Flu", "Acne", "Shingles", "Flu", "Flu", "Flu", "Acne", "Flu", "Flu", "Acne", "Shingles"]
DIVERSE = pl.DataFrame({"Nationality": ["Asian"] * 6 + ["American"] * 6, "Zip code": "878XX", "Disease": DISEASES})
PUBLISHED = {"quasi": ["Nationality", "Zip code"], "sensitive": "Disease"}


def test_the_published_example_of_k_anonymity():
    """Table 1.5 of Aghasian, Garg and Montgomery's chapter on users' privacy."""
    table = pl.DataFrame({"Nationality": "*", "Zip code": "878XX", "Disease": ["Acne", "Acne", "Flu", "Flu"]})
    found = check(table, **PUBLISHED)
    assert (found.k, found.classes, found.sensitive[0].l) == (4, 1, 2)


def test_the_published_example_of_l_diversity():
    """Its table 1.6."""
    found = check(DIVERSE, **PUBLISHED).to_dict()
    assert (found["k"], found["l"], found["alpha"], found["t"]) == (6, 3, 0.5, 0)
    assert found["entropy_l"] == pytest.approx(2.749, abs=5e-4)
    assert check(DIVERSE, **PUBLISHED, l=3, c=3).holds is False
    assert check(DIVERSE, **PUBLISHED, l=3, c=3.01).holds


@pytest.mark.parametrize(("members", "expected"), [({3, 4, 5}, 0.375), ({6, 8, 11}, 1 / 6)])
def test_the_ordered_distances_of_li_li_and_venkatasubramanian(members, expected):
    table = pl.DataFrame({"class": [pay in members for pay in range(3, 12)], "pay": range(3, 12)})
    (found,) = check(table, quasi="class", sensitive="pay").sensitive
    assert found.t == pytest.approx(expected)
    assert found.similarity.classes == (members == {3, 4, 5})


def test_small_numbers_may_be_codes_and_get_the_stricter_distance():
    table = pl.DataFrame({"class": list("aabb"), "job": [1, 3, 2, 4]})
    assert check(table, quasi="class", sensitive="job").sensitive[0].t == 0.5
    assert check(table, quasi="class", sensitive="job", distance="ordered").sensitive[0].t == pytest.approx(1 / 6)


@pytest.mark.parametrize("sensitive", ["illness", "pay"])
def test_every_model_agrees_with_its_plain_definition(sensitive):
    table = people(150).with_columns(pl.col("age").str.head(1).is_in(["2", "3", "4"]), pl.col("zip").str.head(2))
    table, quasi = table.filter(pl.col("town").is_in(["Bath", "Dover"])), ["age", "town", "zip"]
    rows, whole = table.to_dicts(), table[sensitive].to_list()
    order = sorted(set(whole), key=float) if sensitive == "pay" else None
    worst = max(distance(values, whole, order) for values in classes(rows, quasi, sensitive).values())
    assert check(table, quasi=quasi, sensitive=sensitive).sensitive[0].t == pytest.approx(float(worst))

    outcomes = set()
    for level in range(1, 7):
        for demands in (
            {"k": 2 * level},
            {"l": level, "diversity": "entropy"},
            {"l": 2, "c": level / 2},
            {"alpha": level / 7},
            {"t": level / 13, "n": 15},
        ):
            holds = check(table, quasi=quasi, sensitive=sensitive, **demands).holds
            assert holds == (not faults(rows, quasi, sensitive, demands)), demands
            outcomes.add(holds)
    assert outcomes == {True, False}


def test_classes_open_to_each_attack():
    illnesses = ["flu"] * 4 + ["hiv", "hiv", "acne", "flu"] + ["ulcer", "gastritis"] * 2 + ["flu", "acne"] * 6
    table = pl.DataFrame({"class": [at // 4 for at in range(24)], "illness": illnesses})
    kinds = [["flu", "virus"], ["hiv", "virus"], ["acne", "skin"], ["ulcer", "gut"], ["gastritis", "gut"]]
    hierarchies = {"illness": pl.DataFrame(kinds, orient="row")}
    (found,) = check(table, quasi="class", sensitive="illness", hierarchies=hierarchies).sensitive
    assert found.homogeneity.first_rows == [1]
    assert found.skewness.first_rows == [1, 5, 9]
    assert found.similarity.first_rows == [9]


def test_what_was_not_checked_does_not_read_as_safe(tmp_path):
    found = check(DIVERSE, **PUBLISHED)
    assert found.holds is None
    assert found.sensitive[0].similarity is None
    assert check(DIVERSE, quasi="Nationality").to_dict()["t"] is None
    with pytest.raises(DataError, match="no rows"):
        check(DIVERSE.clear(), **PUBLISHED, k=2)
    (path := tmp_path / "torn.csv").write_text(DIVERSE.write_csv() + "Martian,Flu\n")
    with pytest.raises(DataError, match=r"line 14.*cannot be checked"):
        check(path, **PUBLISHED, k=2)


@pytest.mark.parametrize("columns", [["age", "sex", "flu"], ["age", "sex"], ["age"]])
def test_a_row_that_is_unique_by_a_missing_value_is_unique_however_it_is_stored(columns, tmp_path):
    frame = pd.DataFrame({"age": [30, 30, math.nan, 41, 41], "sex": ["f", "f", None, "m", "m"], "flu": "y"})[columns]
    frame.to_csv(tmp_path / "t.csv", index=False)
    frame.to_parquet(tmp_path / "t.parquet")
    for source in (frame, pl.from_pandas(frame), tmp_path / "t.csv", tmp_path / "t.parquet"):
        found = check(source, quasi=columns[:2])
        assert (found.rows, found.k, found.unique_rows) == (5, 1, 1)


@pytest.mark.parametrize(("other", "values"), [(None, 1), ("NA", 1), ("n/a", 1), ("NULL", 1), ("-", 2), ("none", 2)])
def test_a_missing_sensitive_value_hides_nothing(other, values):
    table = pl.DataFrame({"class": "a", "illness": ["flu", "flu", other]})
    assert check(table, quasi="class", sensitive="illness").sensitive[0].l == values


def test_two_spellings_of_a_sensitive_value_are_not_diversity():
    table = pl.DataFrame({"class": "a", "illness": ["Bird flu", "bird  flu", " BIRD FLU", "Bird flu."]})
    assert check(table, quasi="class", sensitive="illness").sensitive[0].l == 1
