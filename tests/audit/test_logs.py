import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import roc_auc_score

from reticent import DataError
from reticent.audit import audit
from reticent.audit.figures import auc, share
from reticent.audit.straddlers import articulation_points, straddling


def log_of(histories):
    return pl.DataFrame(
        [(str(user), item) for user, items in enumerate(histories) for item in items], ["user", "item"], orient="row"
    )


def of_the_data(log, **options):
    return audit(log, models=[], quiet=True, **options).to_dict()


def test_movielens_gives_away_its_readers_and_their_gender(public_data):
    found = of_the_data(public_data / "ml-100k" / "u.data", people=public_data / "ml-100k" / "u.user")
    assert found["reidentification"]["rate"] >= 0.9
    details = {name: figure["value"] for name, figure in found["reidentification"]["details"].items()}
    rates = [details[name] for name in ("with 2 known", "with 4 known", "without dates")]
    assert rates == pytest.approx([0.28, 0.69, 0.88], abs=0.05)
    assert details["wrong record accepted"] == 0
    (gender,) = found["attribute_inference"]
    assert gender["auc"] >= 0.78
    assert gender["details"]["BlurMe, greedy, 1% more items: same attacker"]["value"] < 0.65


def test_a_twin_is_never_found_and_a_loner_always():
    twins = [[f"{pair}-{item}" for item in range(9)] for pair in range(30) for _ in range(2)]
    found = of_the_data(log_of(twins + [[f"own-{reader}"] for reader in range(20)]))
    assert found["reidentification"]["rate"] == found["uniqueness"]["rate"] == 20 / 80
    assert of_the_data(log_of(twins))["reidentification"]["risk"] == "low"


def test_two_cliques_that_share_one_reader_flag_exactly_that_reader():
    rows = np.array([[1, 1, 0, 0]] * 4 + [[1, 1, 1, 1]] + [[0, 0, 1, 1]] * 4)
    flags = straddling(sparse.csr_array(rows))
    assert [np.flatnonzero(row).tolist() for row in flags[:3]] == [[4], [4], []]
    found = of_the_data(log_of([np.flatnonzero(row).tolist() for row in rows]))["straddlers"]
    assert found["rate"] == pytest.approx(1 / 9)
    assert found["details"]["related pairs with fewer than 5 readers"]["value"] == pytest.approx(2 / 3)


@given(st.sets(st.tuples(st.integers(0, 8), st.integers(0, 8)), max_size=16))
def test_an_articulation_point_is_one_whose_removal_splits_the_graph(edges):
    linked = np.zeros((9, 9), bool)
    for one, other in edges:
        linked[one, other] = linked[other, one] = one != other
    parts = [connected_components(np.delete(np.delete(linked, node, 0), node, 1))[0] for node in range(9)]
    assert articulation_points(linked).tolist() == [count > connected_components(linked)[0] for count in parts]


def test_intervals_and_auc_agree_with_peers():
    for hits in (0, 7, 20):
        assert share(hits, 20)[1:] == pytest.approx(tuple(stats.binomtest(hits, 20).proportion_ci()))
    rng = np.random.default_rng(0)
    high, low = rng.integers(1, 9, 50), rng.integers(0, 7, 70)
    assert auc(high, low).value == pytest.approx(roc_auc_score([1] * 50 + [0] * 70, [*high, *low]))
    covered = [figure.low < 0.5 < figure.high for figure in (auc(*rng.random((2, 80))) for _ in range(400))]
    assert 0.92 < np.mean(covered) < 0.98


@pytest.fixture(scope="module")
def rated():
    """Group a leans to the first items, and b to the last."""
    rng = np.random.default_rng(0)
    rows = [
        (f"reader{user}", f"item{item}", int(rng.integers(1, 6)), int(1.6e9 + rng.integers(3e7)), "ab"[user % 2])
        for user in range(80)
        for item in rng.permutation(45)[:12] + 15 * (user % 2)
    ]
    return pl.DataFrame(rows, ["user", "item", "rating", "time", "group [own]"], orient="row")


def test_shuffling_saving_and_reloading_a_log_changes_no_figure(rated, tmp_path):
    rated.sample(fraction=1, shuffle=True, seed=1).write_csv(tmp_path / "log.csv", separator=";")
    found = of_the_data(rated, attribute="group [own]")
    assert found["attribute_inference"][0]["risk"] == "high"
    assert of_the_data(tmp_path / "log.csv", attribute="group [own]") == found
    assert json.loads(json.dumps(found, allow_nan=False)) == found


def test_an_attribute_that_is_noise_is_not_inferred(rated):
    people = pl.DataFrame({"user": [f"reader{n}" for n in range(80)], "coin": [n // 2 % 2 for n in range(80)]})
    assert not of_the_data(rated, people=people)["attribute_inference"][0]["beats_baseline"]


def test_empty_rows_in_a_table_of_people_are_nobody(rated, tmp_path):
    (tmp_path / "people.csv").write_text("id,age\nreader0,30\n,\nreader1,30\nreader2,\n")
    assert of_the_data(rated, people=tmp_path / "people.csv")["table_uniqueness"]["rate"] == pytest.approx(1 / 3)


def test_dates_count_however_they_are_spelled(rated):
    days = rated.with_columns(pl.from_epoch("time").dt.date())
    found = of_the_data(days)
    assert of_the_data(days.with_columns(pl.col("time").dt.strftime("%d/%m/%Y"))) == found
    serial = days.with_columns(pl.col("time").cast(int) + 25_569)
    assert of_the_data(serial, time_format="excel") == found
    with pytest.raises(DataError, match="--time-format excel"):
        of_the_data(serial)


def test_blurme_adds_items_of_the_other_group_on_the_same_scale(rated, tmp_path):
    audit(rated, attribute="group [own]", models=[], quiet=True).save_blurred(tmp_path / "blurred.csv")
    blurred = pl.read_csv(tmp_path / "blurred.csv")
    assert blurred.columns == ["user", "item", "rating", "time"]
    assert not blurred.select("user", "item").is_duplicated().any()
    added = blurred.join(rated, on=["user", "item"], how="anti")
    assert added["user"].n_unique() == 80
    assert set(added["rating"]) <= {1, 2, 3, 4, 5}
    is_b, item = added["user"].str.slice(6).cast(int) % 2 == 1, added["item"].str.slice(4).cast(int)
    assert item.filter(is_b).mean() < 20 < 40 < item.filter(~is_b).mean()


def test_a_person_in_the_first_row_does_not_name_the_columns(rated, tmp_path):
    rows = ["zed,female,Secretville", *(f"reader{n},{'fe' * (n % 2)}male,Town{n % 3}" for n in range(79))]
    (path := tmp_path / "people.csv").write_text("\n".join(rows))
    found = of_the_data(rated.head(24), people=path)
    assert found["size"]["people"] == 80
    assert "Secretville" not in json.dumps(found)
    with pytest.raises(DataError, match="may be a header or a person"):
        of_the_data(path, quasi="2,3")


def test_a_reader_with_several_rows_counts_by_the_fullest_in_any_order():
    log = pl.DataFrame({"user": list("aabbcc"), "item": list("xyxyxy"), "age": [None, 30, None, 40, 40, 50]})
    rates = [of_the_data(each, quasi="age")["table_uniqueness"]["rate"] for each in (log, log.reverse())]
    assert rates == pytest.approx([1 / 3, 1 / 3])
