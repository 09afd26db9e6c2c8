import errno
import os

import pytest

import reticent
from reticent import BudgetError, Ledger, OutputError
from reticent.privacy import curator


@pytest.fixture
def clicks(magazine, tmp_path):
    magazine[0].head(20_000).write_csv(tmp_path / "clicks.csv")
    return tmp_path / "clicks.csv"


def test_every_build_is_charged_under_the_logs_name(clicks, tmp_path):
    (tmp_path / "clicks").mkdir()
    copies = [
        tmp_path / name for name in ("clicks_2027-1-02T10.tsv", "Clicks (1).csv", "clicks/part-0-3f2a", "orders.csv")
    ]
    for copy in copies:
        copy.write_bytes(clicks.read_bytes())
    for log in (clicks, *copies):
        reticent.build(log, quiet=True)
    assert [(name, Ledger().spending(name).builds) for name in Ledger().datasets()] == [("clicks", 4), ("orders", 1)]


def test_a_cap_stops_the_next_build_and_leaves_the_last_file(clicks, tmp_path):
    reticent.build(clicks, output=tmp_path / "site.model", cap=1.2, quiet=True)
    before = (tmp_path / "site.model").read_bytes()
    with pytest.raises(BudgetError, match=r"capped at ε = 1\.2"):
        reticent.build(clicks, output=tmp_path / "site.model", quiet=True)
    assert (tmp_path / "site.model").read_bytes() == before


def test_a_failed_write_is_charged_once_and_retried_without_new_noise(clicks, tmp_path, monkeypatch):
    def full_disk(_):
        assert Ledger().spending("clicks").builds == 1  # before anything is in place
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    (tmp_path / "out").mkdir()
    output = tmp_path / "out" / "site.model"
    output.write_text("the last good model")
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full_disk)
        with pytest.raises(OutputError, match="No space left"):
            reticent.build(clicks, output=output, quiet=True)
    assert [path.read_text() for path in output.parent.iterdir()] == ["the last good model"]

    with monkeypatch.context() as patch:
        patch.setattr(curator, "discrete_gaussian", None)
        retried = reticent.build(clicks, output=tmp_path / "elsewhere.model", quiet=True)
    assert reticent.load(tmp_path / "elsewhere.model").items == retried.items != ()
    assert Ledger().spending("clicks").builds == 1
    reticent.build(clicks, output=output, quiet=True)
    assert Ledger().spending("clicks").builds == 2


@pytest.mark.parametrize("name", ["missing/site.model", ".", "clicks.csv", "ledger.sqlite"])
def test_an_unusable_output_is_refused_before_any_charge(clicks, tmp_path, name):
    before = clicks.read_bytes()
    with pytest.raises(OutputError):
        reticent.build(tmp_path / "*.csv", output=tmp_path / name, quiet=True)
    assert (Ledger().datasets(), clicks.read_bytes()) == ([], before)


def test_a_retry_on_a_changed_log_is_a_new_build(clicks, tmp_path):
    with pytest.raises(OutputError):
        reticent.build(clicks, output="/dev/full", quiet=True)
    clicks.write_text("user,item\n" + "".join(f"{user},new\n" for user in range(1000)))
    assert reticent.build(clicks, output=tmp_path / "site.model", quiet=True).items == ("new",)
    assert Ledger().spending("clicks").builds == 2


def test_a_retry_with_another_list_of_items_is_a_new_build(tmp_path):
    (log := tmp_path / "log.csv").write_text("user,item\n1,a\n2,b\n")
    with pytest.raises(OutputError):
        reticent.build(log, catalog=["a"], output="/dev/full", quiet=True)
    assert reticent.build(log, catalog=["b"], output=tmp_path / "site.model", quiet=True).items == ("b",)
