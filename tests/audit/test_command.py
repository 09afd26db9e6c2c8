import json

import polars as pl
import pytest

from harness import SPORT, LocalSite
from reticent.cli import main
from reticent.data.sample import generate_sample
from reticent.server.facts import read_facts


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    log = generate_sample(100)[0].with_columns(
        pl.format("zq{}", "user").alias("user"), pl.format("zq{}", "item").alias("item")
    )
    log.with_columns(pl.col("user").str.len_chars().alias("<b>size")).write_csv("log.csv")
    return lambda *words: (main(["audit", *map(str, words)]), *capsys.readouterr())


def test_the_report_and_the_json_name_nobody_and_nothing_is_charged(run, tmp_path):
    status, out, notes = run(
        "log.csv", "--model", "default", "--attribute", "<b>size", "--json", "--report", "out.html"
    )
    page = (tmp_path / "out.html").read_text("utf-8")
    low, high = (found := json.loads(out)["reidentification"])["interval"]
    assert status == 0
    assert found["baseline"]["value"] < low < found["rate"] <= high
    assert "zq" not in out + notes + page
    assert "&lt;b&gt;size" in page
    assert "Linkage: unknown risk" in page
    assert sorted(path.name for path in tmp_path.iterdir()) == ["log.csv", "out.html"]


def test_a_log_of_one_row_has_no_low_risk(run, tmp_path):
    (tmp_path / "one.csv").write_text("user,item\na,b\n")
    status, out, _ = run("one.csv", "--model", "popularity", "--json")
    found = json.loads(out)
    attacks = [found["recommenders"][0][name] for name in ("membership", "sybil", "related_items")]
    assert status == 0
    assert {each["risk"] for each in [*attacks, found["reidentification"], found["straddlers"]]} == {"unknown"}


def test_a_recommender_of_ones_own(run, tmp_path):
    (tmp_path / "audited_here.py").write_text("def train(log):\n    print('epoch')\n    return lambda *_: ['zq1']\n")
    status, out, _ = run("log.csv", "--recommender", "audited_here:train")
    assert status == 0
    assert "Recommender train, with no guarantee" in out
    assert "epoch" not in out


@pytest.mark.parametrize("source", ["def train(:", "{}['zq1']", "raise SystemExit('zq1')"])
def test_a_module_that_fails_gives_a_message(run, tmp_path, source):
    (tmp_path / "failing_here.py").write_text(source)
    status, _, message = run("log.csv", "--recommender", "failing_here:train")
    assert status == 2
    assert "cannot be imported" in message
    assert "zq" not in message


def test_a_deployment_is_described_and_left_as_it_was(run, tmp_path):
    with LocalSite(tmp_path / "state") as site:
        for _ in range(2):
            site.store([SPORT[:3]] * 3)
            site.next_day()
        site.store([SPORT[:2]] * 5)
        while_running = read_facts(site.folder)

    def files():
        return {path: path.read_bytes() for path in site.folder.rglob("*") if path.is_file()}

    before = files()
    found = json.loads(run("log.csv", "--model", "none", "--state", "state", "--json", "--report", "out.html")[1])[
        "deployment"
    ]
    assert files() == before
    assert found["held"] == while_running["held"] == 5
    assert found["budget"]["epochs"] == 2
    assert found["budget"]["epsilon"] == pytest.approx(1.45, abs=0.02)
    assert "A --relay hides it" in (tmp_path / "out.html").read_text("utf-8")


def test_a_deployment_on_postgresql_is_described(run, start, postgres):
    site = start(database=postgres)
    site.store([SPORT[:3]] * 3)
    site.next_day()
    site.store([SPORT[:2]] * 5)
    words = "log.csv", "--model", "none", "--state", "state", "--json"
    found = json.loads(run(*words, "--database", postgres)[1])["deployment"]
    assert (found["held"], found["budget"]["epochs"]) == (5, 1)
    assert "name it with --database" in run(*words)[2]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--state", "nowhere"], "holds no server's database"),
        (["--state", ".", "--database", "sqlite:///typo.sqlite"], "which is no file"),
        (["--state", "nowhere", "--database", "sqlite:///log.csv"], "is no folder"),
        (["--report", "log.csv"], "is an input"),
        (["--quasi", "height"], "--quasi height names no column"),
        (["--model", "none", "--blurme", "out.csv"], "exactly one --attribute"),
        (["--model", "content"], "learns from no reader"),
        (["--model", "trust"], "is not audited"),
        (["--recommender", "absent:train"], "cannot be imported"),
        (["--readers", "0"], "--readers must be"),
    ],
)
def test_a_mistake_is_named(run, tmp_path, words, cause):
    status, _, message = run("log.csv", *words)
    assert status == 2
    assert cause in message
    assert [path.name for path in tmp_path.iterdir()] == ["log.csv"]
