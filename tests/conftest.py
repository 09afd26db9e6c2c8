import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

import reticent
from reticent.data.sample import generate_sample

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets, which their terms keep out of this repository."""
    folder = Path(os.environ.get("RETICENT_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        _lacking("no public data sets: set RETICENT_DATA to their folder")
    return folder


@pytest.fixture(autouse=True)
def _own_ledger(tmp_path, monkeypatch):
    monkeypatch.setenv("RETICENT_LEDGER", str(tmp_path / "ledger.sqlite"))


@pytest.fixture(scope="session")
def magazine():
    """A generated log and its catalogue."""
    return generate_sample(20_000, items=360)


@pytest.fixture(scope="session")
def model(magazine, tmp_path_factory):
    log, catalog = magazine
    return reticent.build(log, catalog=catalog, ledger=tmp_path_factory.mktemp("ledger") / "ledger", quiet=True)


@pytest.fixture(scope="session")
def browser():
    if not (chromium := shutil.which("chromium")):
        _lacking("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def _lacking(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
