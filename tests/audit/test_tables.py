import pandas as pd
import polars as pl
import pytest

from reticent import DataError
from reticent.audit import audit

QUASI = ["Age [years]", "post code (^home$)"]
TABLE = pd.DataFrame(
    {
        QUASI[0]: [30, 30, None, 41, 41, 41, None, None],
        QUASI[1]: ["A", "A", "A", "B", "B", "B", None, None],
        "n": range(8),
    }
)


def found_in(table, **options):
    return audit(table, quiet=True, **options).to_dict()


def test_a_row_that_is_unique_by_a_blank_is_unique():
    found = found_in(TABLE, quasi=QUASI)
    assert found["uniqueness"]["rate"] == 1 / 8
    assert found["linkage"]["rate"] == found["reidentification"]["rate"] == 4 / 8


@pytest.mark.parametrize("columns", [QUASI, [*QUASI, "n"]])
def test_saving_and_reloading_changes_no_risk(columns, tmp_path):
    TABLE[columns].to_csv(tmp_path / "t.csv", index=False)
    TABLE[columns].to_parquet(tmp_path / "t.parquet")
    TABLE[columns].to_excel(tmp_path / "t.xlsx", index=False)
    saved = ["t.csv", "t.parquet"] + ["t.xlsx"] * ("n" in columns)  # a workbook keeps no blank last rows
    for name in saved:
        assert found_in(tmp_path / name, quasi=QUASI) == found_in(TABLE, quasi=QUASI)


def test_linkage_with_a_register_by_hand():
    register = pl.DataFrame(
        {"name": list("pqrst"), QUASI[1]: ["a", "a", "a", "a", "c"], QUASI[0]: [30, 30, 30, None, 41]}
    )
    found = found_in(TABLE, quasi=QUASI, register=register)["linkage"]
    assert found["rate"] == pytest.approx((1 / 3 + 1 / 3 + 1) / 8, 1e-5)
    assert found["details"]["one row and one name"]["value"] == 1 / 8


def test_a_register_that_matches_nobody_is_not_low_risk():
    found = found_in(TABLE, quasi=QUASI, register=pl.DataFrame({QUASI[0]: ["thirty"], QUASI[1]: ["A"]}))["linkage"]
    assert (found["ran"], found["risk"], found["rate"]) == (False, "unknown", None)


def test_a_census_needs_no_option_and_agrees_with_pandas(public_data):
    path = public_data / "adult" / "adult.csv"
    columns = pd.read_csv(path, sep=";").drop(columns=["ID", "salary-class"])
    assert found_in(path)["uniqueness"]["details"]["unique people"] == (~columns.duplicated(keep=False)).sum()


def test_an_attribute_is_inferred_from_the_other_columns_only():
    table = pl.DataFrame(
        {
            "ward": [n % 4 for n in range(200)],
            "ill": [n % 2 for n in range(200)],
            "coin": [n // 4 % 2 for n in range(200)],
        }
    )
    ill, coin = found_in(table, quasi="ward,coin", attribute="ill,coin")["attribute_inference"]
    assert (ill["auc"], coin["beats_baseline"]) == (1, False)


def test_a_table_of_unusual_columns_asks_for_quasi_identifiers():
    with pytest.raises(DataError, match="--quasi"):
        found_in(TABLE)


@pytest.mark.parametrize("quasi", ["born", "income", "code", "odd,third"])
def test_what_follows_from_near_values_or_from_two_columns_together_is_inferred(quasi):
    n = pl.int_range(300, eager=True)
    table = pl.select(
        born=(n * 80 - 12_000).cast(pl.Date).dt.strftime("%d/%m/%Y"),
        income=n * 37,
        code=pl.format("{}X{}", pl.when(n < 100).then(pl.lit("AB")).otherwise(pl.lit("CD")), n * 7 % 300),
        odd=n % 2,
        third=(n % 2 + (n < 100)) % 2,
        ill=n < 100,
    )
    assert found_in(table, quasi=quasi, attribute="ill")["attribute_inference"][0]["auc"] > 0.95


def test_one_value_that_is_given_away_is_not_lost_in_the_mean():
    table = pl.DataFrame({"ward": [n % 10 == 0 for n in range(300)], "illness": [n % 10 for n in range(300)]})
    (found,) = found_in(table, quasi="ward", attribute="illness")["attribute_inference"]
    assert found["auc"] <= 0.6
    assert (found["details"]["the value that is told best"]["value"], found["risk"]) == (1, "high")


def test_a_number_with_a_missing_mark_is_still_cut_at_its_median():
    table = pl.DataFrame({"grade": [n // 30 for n in range(61)], "pay": [*map(str, range(60)), "N/A"]})
    assert found_in(table, quasi="grade", attribute="pay")["attribute_inference"][0]["auc"] == 1


def test_a_register_is_joined_however_it_spells_numbers_and_dates():
    table = pl.DataFrame({"born": ["1950-01-31", "1980-02-01"], "zip": ["02139", "10001"]})
    register = pl.DataFrame({"born": ["31/01/1950", "01/02/1980"], "zip": ["2139", "10001.0"]})
    assert found_in(table, quasi="born,zip", register=register)["linkage"]["rate"] == 1


def test_a_register_is_joined_however_it_encodes_accents():
    table = pl.DataFrame({"town": ["Zürich", "Besançon"], "n": 1})
    register = table.with_columns(pl.col("town").str.normalize("NFD"))
    assert found_in(table, quasi="town", register=register)["linkage"]["rate"] == 1


def test_a_register_that_matches_only_the_blanks_is_not_low_risk():
    table, register = (pl.DataFrame({"sex": [None, None, *words], "n": 1}) for words in ("fm", ["female", "male"]))
    assert found_in(table, quasi="sex", register=register)["linkage"]["risk"] == "unknown"
