import json

import pytest

from anonymity_cases import faults, people, read_rows
from reticent.cli import main

NAMES = {"age": "Age (years)", "town": "^town [a, b]$", "zip": "*", "illness": "=illness"}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    people(100).write_csv("people.csv")

    def run(*words):
        return main(["anonymize", *words]), *capsys.readouterr()

    return run


@pytest.mark.parametrize("method", ["local", "samarati", "anatomy", "slicing"])
def test_any_column_name_works_and_stays_text(method, run, tmp_path):
    people(100).rename(NAMES).write_csv("odd.csv", separator=";")
    quasi = 'age (years), "^town [a, b]$",*'
    words = ["--quasi", quasi, "--sensitive", "=illness", "-k", "5", "-l", "3", "--method", method, "--json"]
    status, out, _ = run("odd.csv", *words, "-o", "out.csv")
    assert status == 0
    assert json.loads(out)["k"] >= 5
    rows = read_rows(tmp_path / "out.csv")
    assert set(rows[0]) - {"group", "'=illness"} == {"Age (years)", "^town [a, b]$", "*"}
    if method == "local":
        assert not faults(rows, list(NAMES.values())[:3], "'=illness", {"k": 5, "l": 3})


def test_a_check_prints_no_cell_and_exits_1_if_a_demand_fails(run, capsys):
    words = ["--quasi", "age,town", "--sensitive", "illness", "-k", "5"]
    with pytest.raises(SystemExit, match="1"):
        run("people.csv", *words, "--check")
    out = capsys.readouterr().out
    assert "FAILS" in out
    assert "not checked" in out
    assert "Bath" not in out
    assert "penalty" in run("people.csv", *words, "-o", "out.csv")[1]
    assert json.loads(run("out.csv", *words, "--check", "--json")[1])["holds"] is True


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--quasi age -k 5", "either -o"),
        ("--quasi age -o out.csv", "such as -k"),
        ("--quasi age -k 0 -o out.csv", "at least 1"),
        ("--quasi age -k 5 -l 2 -o out.csv", "-l needs --sensitive"),
        ("--quasi age --sensitive pay -t nan -o out.csv", "from 0 to 1"),
        ("--quasi age --sensitive AGE -k 5 -o out.csv", "named twice"),
        ("--quasi height -k 5 -o out.csv", "height names no column"),
        ("--quasi age -k 5 --method magic -o out.csv", "one of local"),
        ("--quasi age -k 5 --hierarchies nowhere -o out.csv", "no folder"),
        ("--quasi age --sensitive pay -m 3 -o out.csv", "--history"),
        ("--quasi age -k 5 -o people.csv", "is an input"),
    ],
)
def test_mistakes_exit_2_and_write_nothing(words, message, run, tmp_path):
    status, out, error = run("people.csv", *words.split())
    assert (status, out) == (2, "")
    assert message in error
    assert not (tmp_path / "out.csv").exists()
