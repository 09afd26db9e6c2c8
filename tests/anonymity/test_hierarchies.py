import polars as pl
import pytest

from reticent import DataError, OptionError
from reticent.anonymity import anonymize

TOWNS = "Bath;South;*\nHove;South;*\nYork;North;*\nLeeds;North;*\n"


def cells(values, name="x", k=2, **options):
    return sorted(anonymize(pl.DataFrame({name: values}), quasi=name, k=k, **options).table[name].fill_null(""))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["9", "10", "-5", "-3.5"], ["[-5, -3.5]", "[9, 10]"]),
        (["$900", "$1,200", "$30,000", "$31,000"], ["[$30,000, $31,000]", "[$900, $1,200]"]),
        (["9,5", "10,25", "70", "80,5"], ["[70, 80,5]", "[9,5, 10,25]"]),
        (["1", "2", "?", "n/a", "50", "51"], ["*", "[1, 2]", "[50, 51]"]),
        (
            ["31/01/2020", "01/02/2020", "01/01/2021", "02/01/2021"],
            ["[01/01/2021, 02/01/2021]", "[31/01/2020, 01/02/2020]"],
        ),
        (["02138", "02139", "87812", "87855"], ["0213*", "878**"]),
        (["SW1A 1AA", "SW1A 2BB", "EH12 5AA", "EH14 1AS"], ["EH1*****", "SW1A ***"]),
        (["cook", "cook", "coder", "copper"], ["*", "cook"]),
    ],
)
def test_automatic_hierarchies(values, expected):
    assert cells(values) == sorted(2 * expected)


def test_a_postcode_is_no_quantity():
    assert cells([87812, 87855], "ZipCode") == ["878**"] * 2


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("home town.csv", TOWNS),
        ("people_hierarchy_Home-Town.csv", TOWNS.replace(";", ",")),
        ("home_town_hierarchy.txt", "value;region;all\n" + TOWNS),
        ("hometown.csv", TOWNS.replace(";*", "")),
    ],
)
def test_a_hierarchy_as_people_save_it(name, text, tmp_path):
    (tmp_path / name).write_text(text)
    (tmp_path / "downtown.csv").write_text("a;*\n")
    found = cells(["Bath", "York", "Hove", "Leeds"], "Home town", hierarchies=tmp_path)
    assert found == ["North", "North", "South", "South"]


@pytest.mark.parametrize(
    ("in_table", "in_file"),
    [("39.0", "39"), ("39", "39.0"), ("S\u00e8te", "Se\u0300te"), ("Se\u0300te", "S\u00e8te")],
)
def test_a_value_finds_its_row_however_either_was_saved(in_table, in_file, tmp_path):
    (tmp_path / "x.csv").write_text(f"{TOWNS}{in_file};South;*\n", "utf-8")
    assert cells([in_table, "Bath", "York", "Leeds"], hierarchies=tmp_path) == ["North", "North", "South", "South"]


def test_a_blank_needs_no_row_in_the_hierarchy(tmp_path):
    (tmp_path / "town.csv").write_text(TOWNS)
    table = pl.DataFrame({"town": ["Bath", "Hove", None, "", "York", "York"], "flu": "no"})
    released = anonymize(table, quasi="town", k=2, hierarchies=tmp_path).table["town"].fill_null("")
    assert sorted(released) == ["", "", "South", "South", "York", "York"]


def test_faults_of_a_hierarchy_are_named(tmp_path):
    (tmp_path / "town.csv").write_text(TOWNS)
    with pytest.raises(DataError, match='hierarchy of town lacks the value "Paris"'):
        cells(["Bath", "Paris"], "town", hierarchies=tmp_path)
    with pytest.raises(OptionError, match="named after a chosen column"):
        cells(["Bath", "Hove"], "city", hierarchies=tmp_path)
    (tmp_path / "town.csv").write_text(TOWNS + "Bath;North;*\n")
    with pytest.raises(DataError, match='two different rows for the value "Bath"'):
        cells(["Bath", "Hove"], "town", hierarchies=tmp_path)
