import json
import re
from pathlib import Path

import polars as pl
import pytest

from reticent.cli import main
from reticent.exposure import METHODS

PROFILES = """user,photo [main],<b>phone</b>
secret-a,everyone,everyone
secret-b,friends,only me
=secret,friends,only me
"""


@pytest.fixture
def run(capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("p.csv").write_text(PROFILES)
    Path("g.csv").write_text("secret-a,secret-b\n")

    def run(command, *words, status=0):
        assert main(["exposure", *command.split(), *map(str, words)]) == status
        return capfd.readouterr()

    return run


def rows_of(page):
    return [re.findall(r"<t[hd]>(.*?) ?(?:<meter.*?)?</t[hd]>", row) for row in re.findall(r"<tr>(.*?)</tr>", page)]


@pytest.mark.parametrize("method", METHODS)
def test_every_method_runs_on_ego_facebook(run, ego_facebook, method):
    command = f"--method {method} -o out.csv --changes changes.csv --report r.html --json"
    facts = json.loads(run(command, ego_facebook / "0.feat", "--graph", ego_facebook / "0.edges").out)
    scores, changes = pl.read_csv("out.csv"), pl.read_csv("changes.csv").filter(pl.col("change") != "none")
    assert scores.columns == ["user", "score"]
    assert scores["user"].to_list() == list(range(1, 348))
    assert scores["score"].min() >= 0
    assert scores["score"].n_unique() > 5
    assert facts["mean"] == pytest.approx(scores["score"].mean())
    falls = changes["score"] - changes["score_after"]
    assert len(changes) > 200
    assert (falls <= 0 if method == "functionality" else falls > 0).all()


def test_scores_go_to_standard_output_and_stay_text(run):
    printed = run("p.csv --threshold 100 --sensitivity", "photo [main]=3", "--sensitivity", "<b>phone</b>=1")
    assert printed.out == "user,score,alert\nsecret-a,100.0,true\nsecret-b,25.0,false\n'=secret,25.0,false\n"
    assert "secret" not in printed.err


def test_the_report_shows_who_sees_what_and_names_nobody(run):
    printed = run("p.csv --graph g.csv --report r.html --json")
    page = Path("r.html").read_text("utf-8")
    assert "secret" not in page + printed.out + printed.err
    assert "<b>phone" not in page
    assert ["photo [main]", "0.0%", "66.7%", "0.0%", "33.3%", "1.0"] in rows_of(page)
    assert ["photo [main]", "friends", "1", "1"] in rows_of(page)
    assert ["&lt;b&gt;phone&lt;/b&gt;", "nobody", "1", "1"] in rows_of(page)


def test_the_report_on_one_person(run):
    run("p.csv --graph g.csv --report r.html --person secret-a")
    page = Path("r.html").read_text("utf-8")
    assert ["photo [main]", "everyone", "2", "friends"] in rows_of(page)
    assert "It scores 2, above 67% of profiles" in page


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("p.csv -o p.csv", "is an input"),
        ("p.csv --graph g.csv --changes g.csv", "is an input"),
        ("p.csv -o out.csv --changes out.csv", "-o and --changes name the same file"),
        ("p.csv -o out.csv --report r.html --person nobody", "none of the profiles"),
        ("p.csv --sensitivity photo", "then ="),
        ("missing.csv -o out.csv", "no file"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(run, command, cause):
    assert cause in run(command, status=2).err
    assert sorted(path.name for path in Path().iterdir()) == ["g.csv", "p.csv"]
    assert Path("p.csv").read_text() == PROFILES
