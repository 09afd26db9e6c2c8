from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import reticent
from reticent.data.interactions import read_interactions
from reticent.evaluation.splits import by_readers, by_time


@pytest.fixture(scope="module")
def evaluation(magazine):
    return reticent.evaluate(magazine[0], catalog=magazine[1], epsilons=[0.1, 1, None], draws=2, quiet=True)


def numbered(readers, items):
    """Each item's id begins with its one reader's, so that a test can tell whose a history is."""
    rows = [(user, user * 100 + step, 1_700_000_000 + step) for user in range(readers) for step in range(items)]
    log = read_interactions(pl.DataFrame(rows, ["user", "item", "time"], orient="row"), need_time=True)
    return log, log.item_ids.cast(pl.Int32).to_numpy()


def test_held_out_readers_are_wholly_absent_from_training():
    log, ids = numbered(50, 10)
    split = by_readers(log, None, ids, np.random.default_rng(0))
    tested = set((split.shown.items // 100).tolist())
    assert len(tested) == 10
    assert set(split.training.users.tolist()) == set(range(50)) - tested
    assert (split.shown.lengths.tolist(), split.wanted.lengths.tolist()) == ([8] * 10, [2] * 10)
    assert not set(split.shown.items) & set(split.wanted.items)


def test_a_split_by_time_never_looks_ahead():
    log, ids = numbered(50, 10)
    split = by_time(log, None, ids, np.random.default_rng(0))
    assert set(ids[split.training.items] % 100) == set(split.shown.items % 100) == set(range(8))
    assert set(split.wanted.items % 100) == {8, 9}


def test_the_sweep_shows_what_privacy_costs_and_spends_nothing(evaluation):
    rows = evaluation.to_dict()["results"]
    recall = {(row["model"], row["epsilon"]): row["recall"] for row in rows}
    assert recall["popularity", None] + 0.2 < recall["default", 1] > recall["default", 0.1] + 0.04
    for row in rows:
        assert len(row["intervals"]) == 8
        assert all(low <= row[metric] <= high for metric, (low, high) in row["intervals"].items())
    assert reticent.Ledger().datasets() == []


def test_the_report_draws_the_curve_fetches_nothing_and_keeps_text_as_text(evaluation, browser, tmp_path):
    odd = [
        replace(result, model="<b>x</b>") if result.model == "popularity" else result for result in evaluation.results
    ]
    replace(evaluation, results=odd).save_report(tmp_path / "report.html")
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())
    assert len(requests) == 1
    assert page.locator(".warning").inner_text().startswith("Not private")
    assert page.locator("tbody th").nth(6).inner_text() == "<b>x</b>"
    assert page.locator("tbody td").first.inner_text().startswith(f"{odd[0].metrics['recall'].value:.3f}")
    strict, default = (point.bounding_box() for point in page.locator("svg").first.locator("circle").all()[:2])
    assert strict["x"] < default["x"]
    assert strict["y"] > default["y"]


def test_too_few_readers_is_said():
    with pytest.raises(reticent.DataError, match="Too few readers"):
        reticent.evaluate(pl.DataFrame({"user": [1, 1], "item": [1, 2]}), quiet=True)
