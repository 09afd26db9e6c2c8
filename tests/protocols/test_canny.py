import json

import numpy as np
import polars as pl
import pytest

import reticent
from reticent.cli import main
from reticent.data.histories import Histories
from reticent.errors import BudgetError, OptionError, OutputError
from reticent.models import cell_recipes
from reticent.models.cells import Encoder
from reticent.privacy.curator import Curator, Noisy
from reticent.privacy.ledger import Ledger
from reticent.privacy.obfuscation import Dice
from reticent.protocols import simulate
from reticent.protocols.canny import recipes
from reticent.protocols.canny.community import Community
from reticent.protocols.canny.queries import UNIT, Projection
from reticent.protocols.canny.reader import Reader
from reticent.protocols.report import NOT_PRIVATE

IDS = list("abcdef")
LIKES = ["ab", "abc", "bc", "ac", "abc", "de", "def", "ef", "ab", "df", "a", "cd"]
FEW = {"trustees": 2, "quiet": True}


@pytest.fixture
def log(tmp_path):
    rows = [(f"u{number}", item) for number, likes in enumerate(LIKES) for item in likes]
    pl.DataFrame(rows, ["user", "item"], orient="row").write_csv(tmp_path / "clicks.csv")
    return tmp_path / "clicks.csv"


def community_of(likes):
    community = Community.of(Curator(None), [Reader(frozenset(each), bytes(32)) for each in likes], 2, 2)
    community.make_key()
    return community


def test_with_noise_off_the_model_is_the_split_channels(monkeypatch):
    """Both are given the same rolls, which choose what is left out of a long history."""
    monkeypatch.setattr(Dice, "roll", lambda *_: 0.25)

    def sums(encoder, histories):
        ones = encoder.ones(histories, lambda _, items: np.full(len(histories if items is None else items), 0.25))
        return np.bincount(ones, minlength=encoder._cells.length)

    monkeypatch.setattr(Encoder, "sums", sums)
    items = np.array([IDS.index(item) for likes in LIKES for item in likes], np.int32)
    histories = Histories(np.cumsum([0, *map(len, LIKES)]), items, np.ones(len(items), np.float32))
    plain = cell_recipes.learn("default", histories, IDS, Curator(None))
    community = community_of(LIKES)
    encrypted = recipes.by_cells("default", community.total, IDS, community.curator)
    assert len(plain.links) == len(IDS)
    np.testing.assert_equal((encrypted.items, encrypted.counts), (plain.items, plain.counts))
    np.testing.assert_equal(vars(encrypted.links), vars(plain.links))


def test_a_step_of_the_svd_is_the_plain_one_up_to_its_rounding():
    basis = np.linalg.qr(np.random.default_rng(1).normal(size=(6, 2))).Q
    table = np.array([[item in likes for item in IDS] for likes in LIKES[:5]], float)
    table /= np.linalg.norm(table, axis=1, keepdims=True)
    step = community_of(LIKES[:5]).total(Projection(tuple(IDS), basis.tolist()), 100).values.reshape(6, 2)
    np.testing.assert_allclose(step, table.T @ table @ basis, atol=5 / UNIT)


def test_the_svd_converges_to_the_top_singular_vectors():
    def in_the_clear(query, share):
        curator.spend(share)
        return Noisy(np.sum([query.answer(set(likes), lambda *_: 0.25) for likes in LIKES], axis=0, dtype=float), 0)

    curator = Curator(None)
    basis = recipes.svd(in_the_clear, IDS, curator, rank=2, rounds=12)[1]
    table = np.array([[item in likes for item in IDS] for likes in LIKES], float)
    top = np.linalg.svd(table / np.linalg.norm(table, axis=1, keepdims=True)).Vh[:2]
    np.testing.assert_allclose(basis @ basis.T, top.T @ top, atol=0.02)


def test_the_command_writes_an_ordinary_private_model_and_charges_for_it(log, tmp_path, capsys):
    (catalog := tmp_path / "catalog.csv").write_text("item\n" + "\n".join(IDS))
    output = tmp_path / "site.model"
    main(["simulate", "canny", str(log), "--catalog", str(catalog), "-o", str(output), "--absent", "1", "--json"])
    report = json.loads(capsys.readouterr().out)
    assert report["data"]["readers"] == len(LIKES)
    assert report["accuracy"]["largest_difference_from_plaintext"] > 0
    assert report["notes"] == ["ε holds against the site and 1 of the trustees together.", NOT_PRIVATE]
    model = reticent.load(output)
    assert (model.contents.guarantee.epsilon, model.contents.guarantee.delta) == (1, 1e-6)
    assert {each.item for each in model.recommend(["a"])} == set("bcdef")
    assert Ledger().spending("clicks").epsilon == pytest.approx(1)
    with pytest.raises(BudgetError):
        simulate("canny", log, catalog=IDS, output=tmp_path / "second.model", cap=1.2, **FEW)
    assert not (tmp_path / "second.model").exists()


def test_with_noise_off_the_file_is_not_private_and_separate_processes_give_the_plain_totals(log, tmp_path):
    options = {"no_privacy": True, "model": "popularity", "processes": True}
    report = simulate("canny", log, output=tmp_path / "site.model", **options, **FEW)
    assert report.accuracy["largest_difference_from_plaintext"] == 0
    assert reticent.load(tmp_path / "site.model").contents.guarantee is None


def test_the_svd_makes_a_model_of_the_most_read_items(log, tmp_path):
    options = {"epsilon": 1e6, "model": "svd", "rank": 1, "rounds": 2, "items": 3}
    simulate("canny", log, catalog=IDS[::-1], output=tmp_path / "svd.model", **options, **FEW)
    model = reticent.load(tmp_path / "svd.model")
    assert model.contents.guarantee.epsilon == 1e6
    assert {model.contents.items[place] for place in model.contents.method.items} >= {"a", "b"}
    assert model.recommend(["a"], 1)[0].item == "b"


def test_without_a_catalogue_no_rare_item_is_named(log, tmp_path):
    report = simulate("canny", log, output=tmp_path / "site.model", **FEW)
    assert reticent.load(tmp_path / "site.model").contents.items == []
    assert "no item could be named safely. Give a public --catalog" in report.notes[0]


def test_selected_items_are_summed_with_what_is_left_of_the_budget(log, tmp_path):
    report = simulate("canny", log, output=tmp_path / "site.model", epsilon=100, items=2, **FEW)
    assert report.data["items"] == len(reticent.load(tmp_path / "site.model").contents.items) == 2
    assert Ledger().spending("clicks").epsilon == pytest.approx(100)


def test_without_an_output_it_measures_recall_and_charges_nothing(log):
    report = simulate("canny", log, catalog=IDS, readers=6, model="popularity", **FEW)
    assert report.data["readers"] == 6
    assert 0 < report.accuracy["recall_at_5"] <= 1
    assert Ledger().datasets() == []


def test_a_failed_write_is_charged_and_its_retry_draws_no_new_noise(log, tmp_path, monkeypatch):
    def full(path):
        raise OutputError("The disk is full.")

    options = {"catalog": IDS[:2], "output": tmp_path / "site.model", "model": "popularity", **FEW}
    with monkeypatch.context() as patch:
        patch.setattr("reticent.engines.building.replacing", full)
        with pytest.raises(OutputError):
            simulate("canny", log, **options)
    assert Ledger().spending("clicks").builds == 1
    assert simulate("canny", log, **options).run.transcripts == {}
    assert Ledger().spending("clicks").builds == 1
    assert reticent.load(tmp_path / "site.model").contents.guarantee.epsilon == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"absent": 2}, "--absent must be from 0 to 1"),
        ({"trustees": 3, "quorum": 2}, "--quorum must be from 3 to 3"),
        ({"trustees": 0}, "--trustees must be"),
        ({"model": "knn"}, "default, popularity, svd"),
        ({"rank": 2}, "--rank goes with --model svd"),
        ({"cap": 2}, "--cap goes with -o"),
        ({"ledger": "never.db"}, "--ledger goes with -o"),
        ({"items": 2.5}, "--items must be a whole number"),
        ({"epsilon": 1, "rate": "0.3"}, "--rate must be a number"),
        ({"items": 101}, "limited to 100 items"),
        ({"no_privacy": True, "epsilon": 1}, "cannot go with --epsilon"),
        ({"readers": 5, "output": "never.model"}, "one reader displaces another"),
    ],
)
def test_a_bad_option_is_named(log, options, cause):
    with pytest.raises(OptionError, match=cause):
        simulate("canny", log, **options)


def test_a_step_outside_the_protocol_is_named_and_qualifies_the_guarantee(log):
    ratings = pl.read_csv(log).with_columns(rating=5)
    notes = simulate("canny", ratings, catalog=IDS[:2], model="popularity", epsilon=1e4, **FEW).notes
    assert "rating scale was found by a private vote" in notes[0]
    assert "not against whoever read the log" in notes[1]


def test_without_an_output_or_a_catalogue_the_most_liked_items_are_summed():
    likes = [(user, item) for user in range(10) for item in ("y", "z", f"rare {user}")]
    table = pl.DataFrame(likes, ["user", "item"], orient="row")
    report = simulate("canny", table, items=2, model="popularity", transcripts=True, **FEW)
    calls = b"".join(message.body for message in report.run.transcripts["reader 1"].messages)
    assert (report.data["readers"], report.data["items"], b"rare" in calls) == (10, 2, False)
    assert "stand for a public --catalog" in report.notes[0]


def test_a_hidden_like_is_not_summed_and_so_is_not_recalled():
    table = pl.DataFrame({"user": range(10), "item": list("abcdefghij")})
    report = simulate("canny", table, catalog=list("abcdefghij"), model="popularity", no_privacy=True, **FEW)
    assert report.accuracy["recall_at_5"] == 0
