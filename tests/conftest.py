import asyncio
import gc
import os
import secrets
import shutil
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import httpx
import psycopg
import pytest
from huggingface_hub import snapshot_download
from hypothesis import settings
from playwright.sync_api import sync_playwright
from sqlalchemy import make_url

import reticent
from harness import LocalSecond, LocalSite, Served, ServerProcess, lacking
from reticent.data.sample import generate_sample
from reticent.server.limits import RateLimit
from reticent.server.relay import Relay, gateway_at

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Each collection of garbage would otherwise go through every test and every module."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets, which their terms keep out of this repository."""
    folder = Path(os.environ.get("RETICENT_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        lacking("no public data sets: set RETICENT_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def embedding_model():
    """The folder of a small sentence model, of 90 MB, which is downloaded once."""
    files = ["tokenizer.json", "onnx/model.onnx"]
    try:
        return Path(snapshot_download("Xenova/all-MiniLM-L6-v2", allow_patterns=files, max_workers=1))
    except OSError:
        lacking("no embedding model: Hugging Face cannot be reached")


@pytest.fixture(autouse=True)
def _own_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("RETICENT_LEDGER", str(tmp_path / "ledger.sqlite"))
    monkeypatch.delenv("DO_NOT_TRACK", raising=False)
    monkeypatch.delenv("RETICENT_DATABASE", raising=False)


@pytest.fixture(scope="session")
def magazine():
    """A generated log and its catalogue."""
    return generate_sample(20_000, items=360)


@pytest.fixture(scope="session")
def model(magazine, tmp_path_factory):
    log, catalog = magazine
    return reticent.build(log, catalog=catalog, ledger=tmp_path_factory.mktemp("ledger") / "ledger", quiet=True)


@pytest.fixture(scope="session")
def without_text():
    """A model that ranks by popularity and links alone."""
    return lambda model: reticent.Model(replace(model.contents, features=None))


@pytest.fixture(scope="session")
def _chromium():
    """With Playwright's event loop. That counts as running only in a browser's test, or no other could start."""
    if not (chromium := shutil.which("chromium-headless-shell") or shutil.which("chromium")):  # the first is quicker
        lacking("chromium is not installed")
    with sync_playwright() as playwright:
        launched, loop = playwright.chromium.launch(executable_path=chromium), asyncio.get_running_loop()
        asyncio._set_running_loop(None)
        yield launched, loop
        asyncio._set_running_loop(loop)


@pytest.fixture
def browser(_chromium):
    launched, loop = _chromium
    asyncio._set_running_loop(loop)
    yield launched
    for context in launched.contexts:
        context.close()
    asyncio._set_running_loop(None)


@pytest.fixture
def postgres():
    """The address of a new, empty database."""
    if not (address := os.environ.get("RETICENT_TEST_POSTGRES")):
        lacking("no PostgreSQL: set RETICENT_TEST_POSTGRES to the address of one")
    name = f"test_{secrets.token_hex(6)}"
    with psycopg.connect(address, autocommit=True) as db:
        db.execute(f"CREATE DATABASE {name}")
        yield make_url(address).set(database=name).render_as_string(hide_password=False)
        db.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    return request.getfixturevalue("postgres") if request.param == "postgres" else None


@pytest.fixture
def start(tmp_path):
    """Starts a server in this process, on a clock that the test moves."""
    with ExitStack() as running:
        yield lambda folder="state", **options: running.enter_context(LocalSite(tmp_path / folder, **options))


@pytest.fixture
def site(start):
    return start()


@pytest.fixture
def serve(tmp_path):
    """Starts `reticent serve` as a process."""
    with ExitStack() as running:
        yield lambda *options, **more: running.enter_context(ServerProcess(tmp_path, *options, **more))


@pytest.fixture
def start_second(tmp_path):
    with ExitStack() as running:
        yield lambda folder="second", **options: running.enter_context(LocalSecond(tmp_path / folder, **options))


@pytest.fixture
def second(start_second):
    return start_second()


@pytest.fixture
def start_relayed(start):
    """A site behind a relay. `site.relayed` has each body that the relay was sent."""

    def relayed(*arguments, **options):
        served = running.enter_context(Served())
        site = start(*arguments, relay=served.url, **options)
        relay, site.relayed = Relay(gateway_at(site.url, allow_http=False), RateLimit(0)), []
        forward = relay._forward
        relay._transport = httpx.AsyncHTTPTransport(
            limits=httpx.Limits(max_keepalive_connections=0)
        )  # none is left open
        relay._forward = lambda body: site.relayed.append(body) or forward(body)
        served.start(relay)
        site.wait(0)
        return site

    with ExitStack() as running:
        yield relayed
