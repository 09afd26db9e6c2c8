import pytest

from anonymity_cases import read_rows
from reticent import DataError
from reticent.anonymity import anonymize

HEADER, BODY = "name,age,town,illness\n", "Ann,30,Bath,flu\nBo,31,Bath,gout\nCy,52,York,flu\n"


@pytest.fixture
def release(tmp_path):
    def release(*texts, quasi=("age", "town"), sensitive="illness", **options):
        paths = [tmp_path / f"{at}.csv" for at in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text, "utf-8")
        made = anonymize(paths, quasi=quasi, sensitive=sensitive, k=1, method="mondrian", **options)
        return read_rows(made.save(tmp_path / "out.csv")[0])

    return release


@pytest.mark.parametrize(
    ("above", "below", "people"),
    [
        (",,,\n", ",,,\nTotal,113,,\n", 3),
        (",years,,ICD\n", "", 3),
        (",(yrs),,\n", "Total,113,,\nSource: ward 7,,,\n", 3),
        (",-,,\n", "", 3),
        ("Di,n/a,Hove,flu\n", "Ed,,,\n", 5),
        ("Di,-,,\n", "Total,44,Hove,flu\n", 5),
    ],
)
def test_only_people_make_up_a_class_and_none_is_lost(release, above, below, people):
    assert len(release(f"Staff list\n\n{HEADER}{above}{BODY}{below}")) == people


def test_a_malformed_row_is_not_silently_left_out(release):
    with pytest.raises(DataError, match=r"line 5.*Mend or remove"):
        release(HEADER + BODY + "Smith, J,44,Bath,flu\n")


@pytest.mark.parametrize("first", ["", HEADER])
def test_columns_by_position(release, first):
    assert len(release(first + BODY, quasi=[2, 3], sensitive=4)) == 3


@pytest.mark.parametrize(
    ("text", "header"),
    [
        ("Zed,NA,Perth,HIV\n" + BODY, False),
        ("Zed,,Perth,HIV\n" + BODY, False),
        ("Zed,unknown,Bath,HIV\n" + BODY, False),
        ("who,sex,town,illness\n" + "Ann,f,Bath,flu\nBo,m,Bath,gout\nCy,m,York,flu\nDi,f,York,flu\n", True),
    ],
)
def test_a_person_is_not_released_as_the_header_nor_the_header_as_a_person(release, text, header):
    with pytest.raises(DataError, match="--header or --no-header"):
        release(text, quasi=[2, 3], sensitive=4)
    assert len(release(text, quasi=[2, 3], sensitive=4, header=header)) == 4


def test_a_position_means_one_column_in_every_file(release):
    reordered = "Age,Town,Illness,Name\n44,Hove,gout,Di\n"
    assert {row["illness"] for row in release(HEADER + BODY, reordered)} == {"flu", "gout"}
    with pytest.raises(DataError, match="Choose them by name"):
        release(HEADER + BODY, reordered, sensitive=4)


def test_a_size_among_numbers_is_no_unit(release):
    assert len(release("size,illness\nM,flu\n42,flu\nL,gout\n", quasi="size")) == 3


def test_a_person_with_several_rows_is_pointed_out(release, capsys):
    release("Patient ID,age,town,illness\n" + BODY + "Ann,30,Bath,gout\n")
    notes = capsys.readouterr().err
    assert "repeat an id in column 1: 1." in notes
    assert "Ann" not in notes
