import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest

from reticent.cli import main

AWKWARD_IDS = ["007", "7", "a/b", "NA", "-12", "Ünï 日本語", "12345678901234567890", 'say "hi", twice']


@pytest.fixture
def run(capfd, tmp_path, monkeypatch, model):
    monkeypatch.chdir(tmp_path)
    model.save("site.model")

    def run(command, *words, status=0):
        assert main([*command.split(), *words]) == status
        return capfd.readouterr()

    return run


def write_log(name, rows, header=("user", "item")):
    with Path(name).open("w", encoding="utf-8", newline="") as out:
        csv.writer(out).writerows([header, *rows])


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_awkward_ids_come_back_unchanged(run):
    write_log("log.csv", [(user, item) for user in range(2000) for item in AWKWARD_IDS])
    write_log("histories.csv", [(awkward, awkward) for awkward in AWKWARD_IDS])
    run("build log.csv -o ids.model")
    run("recommend ids.model --histories histories.csv -o top.csv")
    rows = table(Path("top.csv").read_text("utf-8"))
    for seen in AWKWARD_IDS:
        expected = sorted(set(AWKWARD_IDS) - {seen})
        assert sorted(row["item"] for row in rows if row["user"] == seen) == expected
        assert sorted(row["item"] for row in table(run("recommend ids.model --history", seen).out)) == expected


def test_a_formula_is_escaped_in_csv(run):
    write_log("log.csv", [("=user()", "@read"), ("other", "=1+1"), ("other", "@read")])
    run("build log.csv -o formula.model --no-privacy")
    assert table(run("recommend formula.model --history @read").out)[0]["item"] == "'=1+1"
    (row,) = table(run("recommend formula.model --histories log.csv").out)
    assert (row["user"], row["item"]) == ("'=user()", "'=1+1")


def test_build_says_what_it_chose_guarantees_learned_and_spent(run, magazine):
    magazine[0].rename({"user": "userId"}).write_csv("clicks.csv")
    magazine[1].write_csv("articles.csv")
    printed = run("build clicks.csv --catalog articles.csv -o site.model --epsilon 2")
    assert printed.out == ""
    for words in ("userId", "each whole reader, with ε = 2", "7.39 times", "catalogue's 360 items", "spent ε = 2 "):
        assert words in printed.err
    facts = json.loads(run("inspect site.model --json").out)
    assert (facts["epsilon"], facts["delta"], facts["unit"], facts["epochs"]) == (2, 1e-6, "reader", 1)
    assert json.loads(run("ledger --json").out)["datasets"][0]["epsilon"] == pytest.approx(2)
    run("ledger clicks --cap 2")
    assert "capped" in run("build clicks.csv -o site.model", status=2).err


def test_a_file_without_privacy_says_so(run):
    write_log("log.csv", [(1, "a"), (1, "b")])
    assert "NOT PRIVATE" in run("build log.csv -o open.model --no-privacy").err
    assert "NOT PRIVATE" in run("inspect open.model").out
    assert json.loads(run("inspect open.model --json").out)["epsilon"] is None


def test_a_bad_row_is_named_and_changes_nothing_else(run):
    rows = [(user, item, rating) for user in range(20) for item, rating in (("a", 5), ("b", 4), ("c", 0))]
    write_log("clean.csv", rows, ("user", "item", "rating"))
    write_log("dirty.csv", [*rows[:3], (1, "d", "NaN"), *rows[3:]], ("user", "item", "rating"))
    run("build clean.csv -o clean.model --no-privacy")
    assert "line 5" in run("build dirty.csv -o dirty.model --no-privacy").err
    assert Path("dirty.model").read_bytes() == Path("clean.model").read_bytes()
    assert [row["item"] for row in table(run("recommend clean.model --history a").out)] == ["b"]


def test_filters_pages_and_similar_items(run, model):
    rows = table(run("recommend site.model --history 1 2 -n 3 --page 2 --category science --deny 5 6").out)
    expected = model.recommend([1, 2], 3, page=2, categories="Science", deny=[5, 6])
    assert [(row["rank"], row["item"]) for row in rows] == list(zip("456", (e.item for e in expected), strict=True))
    assert {row["item"] for row in table(run("recommend site.model --history 1 --allow 1 2 --include-seen").out)} == {
        "1",
        "2",
    }
    assert table(run("recommend site.model --similar-to", model.items[0]).out)[0]["reason"].startswith("similar to")
    assert table(run("recommend site.model --history").out)[0]["reason"] == "popular"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("build empty -o kept", "empty is empty"),
        ("build absent.csv -o kept", "absent.csv"),
        ("build log.csv -o kept --epsilon 0", "--epsilon must be a positive number"),
        ("build log.csv -o kept --epsilon -1", "--epsilon must be a positive number"),
        ("build log.csv -o kept --epsilon many", "--epsilon"),
        ("build log.csv -o kept --delta 1", "--delta"),
        ("build log.csv -o kept --epsilon 1 --no-privacy", "cannot go with"),
        ("build log.csv -o kept --model magic", "--model must be one of"),
        ("build log.csv -o kept --seed 1", "no option --seed"),
        ("build log.csv -o kept --catalog other.csv", "None of the log's items"),
        ("recommend empty --history 1 -o kept", "empty is empty"),
        ("recommend log.csv --history 1 -o kept", "not a Reticent model"),
        ("recommend truncated --history 1 -o kept", "truncated or altered"),
        ("recommend altered --history 1 -o kept", "truncated or altered"),
        ("recommend newer --history 1 -o kept", "format version 2, newer"),
        ("recommend site.model --histories empty -o kept", "empty is empty"),
        ("recommend site.model --history 1 -n 0 -o kept", "at least 1"),
        ("recommend site.model --history 1 --user id -o kept", "only with --histories"),
        ("recommend site.model --histories k* -o kept", "would be overwritten"),
        ("inspect absent.model", "No such file"),
        ("evaluate log.csv --epsilon 1 0 --report kept", "--epsilon must be a positive number"),
        ("evaluate log.csv --split time --report kept", "--time"),
    ],
)
def test_a_mistake_gives_one_message_and_leaves_the_output_whole(run, command, cause):
    good = Path("site.model").read_bytes()
    files = {"empty": b"", "kept": b"precious", "truncated": good[:-9], "newer": good[:8] + b"\2" + good[9:]}
    files |= {"altered": good[:99] + bytes([good[99] ^ 1]) + good[100:], "other.csv": b"item\nz\n"}
    for name, content in files.items():
        Path(name).write_bytes(content)
    write_log("log.csv", [(1, "a"), (2, "b")])
    printed = run(command, status=2)
    (message,) = (line for line in printed.err.splitlines() if line.startswith("reticent: "))
    assert cause in message
    assert (printed.out, Path("kept").read_bytes()) == ("", b"precious")


def test_evaluate_prints_json_and_writes_a_report(run, magazine):
    magazine[0].write_parquet("clicks.parquet")
    printed = run("evaluate clicks.parquet --model default --epsilon 1 4 --split time --draws 1 --json --report r.html")
    result = json.loads(printed.out)
    assert [(row["model"], row["epsilon"]) for row in result["results"]] == [("default", 1), ("default", 4)]
    assert result["private"] is False
    assert "<svg" in Path("r.html").read_text("utf-8")
    assert "Not private" in run("evaluate clicks.parquet --no-privacy").out


def test_the_demo_shows_reasons_beside_popularity_and_spends_nothing(run):
    printed = run("demo").out
    assert printed.count("because you read") >= 8
    assert "BY POPULARITY ALONE" in printed
    assert run("ledger").out == "Nothing has been built yet.\n"


def test_one_history_loads_no_heavy_library(run):
    script = "import sys, reticent.cli as c; c.main(['recommend', 'site.model', '--history', '1']); print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "numpy" in printed.split()
    assert not {"polars", "scipy", "rich"} & set(printed.split())
