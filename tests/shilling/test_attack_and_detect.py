"""The two commands, and learning from labels."""

import json

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import precision_recall_fscore_support

from reticent.cli import main
from reticent.data.interactions import read_interactions
from reticent.shilling import attack, detect, impact
from reticent.shilling.options import METHODS
from reticent.shilling.profiles import Profiles
from reticent.shilling.validation import deal


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return lambda line, *more: (main([*line.split(), *more]), *capsys.readouterr())


@pytest.fixture(scope="module")
def attacked(genuine, target):
    return attack(genuine, kind="random", targets=[target], size=0.08, filler_size=0.08, quiet=True).to_frame()


def test_from_attack_to_report(run, genuine, target, tmp_path):
    genuine.with_columns(pl.col("item").cast(pl.String).replace(str(target), "<b>")).write_csv("r.csv")
    plan = "--kind aop --target <b> --size 6% --fillers 20 --noise --target-shift"
    made = json.loads(run(f"attack r.csv {plan} --model popularity --no-privacy -n 100 -o a.csv --json")[1])
    assert (made["fakes"], made["cost"]) == (30, 630)
    assert made["results"][0]["hit_ratio_before"] < 0.1 < 0.9 < made["results"][0]["hit_ratio_after"]
    code, out, notes = run("detect a.csv -o found.csv --report found.html --json")
    found, (group,) = pl.read_csv("found.csv", infer_schema_length=None), json.loads(out)["groups"]
    assert (code, found.columns, len(found)) == (0, ["user", "score", "flagged"], 530)
    assert set(found.filter(flagged=1)["user"]) == set(group["users"]) >= {f"fake1-{n + 1}" for n in range(30)}
    assert len(group["users"]) <= 32
    page = (tmp_path / "found.html").read_text("utf-8")
    assert "<th>&lt;b&gt;</th><td>push</td>" in page
    assert "drawn at random" in page
    assert "fake1" not in notes + repr(detect("a.csv", quiet=True))
    assert "push <b>" in run("detect a.csv")[1]


def test_attack_measures_the_private_model_and_knn_unless_told(run, genuine, target, monkeypatch):
    def measure(_, models, guarantee, *rest):  # building them is tested with the defences
        return [impact.Impact(model, guarantee.epsilon, 0.25, 0.5) for model in models]

    monkeypatch.setattr(impact, "measure", measure)
    genuine.write_csv("r.csv")
    rows = run(f"attack r.csv --kind random --target {target} -o a.csv")[1].splitlines()[-2:]
    assert [row.split()[:5] for row in rows] == [[model, "1", "0.250", "→", "0.500"] for model in ("default", "knn")]


@pytest.mark.parametrize("method", ["default", "tree", "hysad"])
def test_some_labels_find_the_rest(attacked, method):
    truth = attacked.select("user", "fake").unique().sort("user")
    detection = detect(attacked, labels=truth[::2], method=method, quiet=True)
    shown, hidden = (truth[first::2].join(detection.scores, on="user") for first in (0, 1))
    figures = [precision_recall_fscore_support(p["fake"], p["flagged"], average="binary")[:3] for p in (shown, hidden)]
    assert detection.accuracy == pytest.approx(figures[0])
    assert figures[1][2] >= 0.8


def test_labels_of_mostly_suspects_do_not_condemn_the_rest(genuine, target):
    table = attack(genuine, kind="average", targets=[target], accounts=50, fillers=30, quiet=True).to_frame()
    truth = table.select("user", "fake").unique().sort("user")
    labels = pl.concat([truth.filter(fake=1)[:45], truth.filter(fake=0)[:5]])
    assert 50 <= detect(table, labels=labels, quiet=True).scores["flagged"].sum() <= 55


def test_one_confirmed_fake_does_not_clear_its_group(attacked):
    other = attacked["item"].value_counts().filter(pl.col("count").is_between(20, 30))["item"].min()
    table = attack(attacked, kind="aop", targets=[other], intent="nuke", accounts=30, fillers=20, quiet=True).to_frame()
    fakes = [*(f"fake1-{n + 1}" for n in range(10)), "fake2-1"]
    labels = pl.DataFrame({"user": [*fakes, *map(str, range(200))], "fake": [1] * 11 + [0] * 200})
    found = detect(table, labels=labels, quiet=True).scores.filter("flagged")["user"]
    assert found.str.starts_with("fake2-").sum() >= 28


def test_labels_that_mean_nothing_score_no_better_than_chance(genuine):
    labels = pl.DataFrame({"user": range(200), "fake": np.random.default_rng(0).random(200) < 0.3})
    assert detect(genuine.filter(pl.col("user") < 200), labels=labels, quiet=True).accuracy.f1 < 0.45


def test_folds_by_items_keep_a_campaign_together(genuine):
    profiles = Profiles.of(read_interactions(genuine))
    folds = deal(profiles, np.zeros(len(profiles), np.int8), "items")
    with_the_most_rated = profiles.users[profiles.items == profiles.popularity.argmax()]
    assert len(set(folds[with_the_most_rated])) == 1 < len(set(folds))


def test_pca_with_and_without_a_count(attacked):
    assert detect(attacked, method="pca", count=7, quiet=True).scores["flagged"].sum() == 7
    assert detect(attacked, labels=attacked, method="pca", quiet=True).accuracy.f1 >= 0.7


@pytest.mark.parametrize("method", [method for method in METHODS if method not in ("tree", "hysad")])
def test_a_tiny_table(method):
    table = pl.DataFrame({"user": ["a", "a", "b", "c"], "item": [1, 2, 1, 2], "rating": [1, 5, 3, None]})
    scores = detect(table, method=method, quiet=True).scores
    assert (set(scores["user"]), scores["score"].is_finite().all()) == ({"a", "b", "c"}, True)


@pytest.mark.parametrize(
    "labels",
    [
        "1 1\n2 0\n",
        "Checked in May\n\nUser ID;Is Spam\n1;TRUE\n2;false\n3;\n",
        "label,user\nFake,1\ngenuine,2\nfake,x9\n",
    ],
)
def test_labels_as_people_write_them(run, genuine, tmp_path, labels):
    genuine.head(300).write_csv("r.csv")
    (tmp_path / "labels.csv").write_text(labels)
    result = json.loads(run("detect r.csv --labels labels.csv --method pca --count 0 --json")[1])
    assert result["validation"].startswith("on 2 labelled accounts")


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ("user,fake\n1,1\n2,-1\n", "", "labels.csv, line 3, is not 1 or fake"),
        ("user,fake\n1,1\n1,0\n", "", "both fake and genuine"),
        ("user,fake\nx9,1\n", "", "No labelled account is in the ratings"),
        ("user,genuine\n1,1\n", "", "with 1 for fake and 0 for genuine"),
        ("user,fake\n1,1\n2,0\n", "--method tree", "needs --labels for at least 5"),
        ("user,fake\n1,1\n", "--count 3", "--count goes with --method pca"),
        ("user,fake\n1,1\n", "-o labels.csv", "would be overwritten"),
    ],
)
def test_mistakes_are_named(run, genuine, tmp_path, labels, options, message):
    genuine.head(300).write_csv("r.csv")
    (tmp_path / "labels.csv").write_text(labels)
    code, out, error = run(f"detect r.csv -q --labels labels.csv {options}")
    assert (code, out) == (2, "")
    assert message in error
