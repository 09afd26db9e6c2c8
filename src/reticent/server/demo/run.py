"""Make up a site and its readers, and serve it from a folder that is gone afterwards."""

import logging
import secrets
import signal
import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl
from starlette.routing import Route

from reticent.data.choices import flag
from reticent.data.sample import generate_sample
from reticent.errors import OptionError, StateError
from reticent.server.demo.articles import Article
from reticent.server.demo.pages import Pages
from reticent.server.inbox import Upload
from reticent.server.run import serve
from reticent.server.settings import Settings
from reticent.server.state import State
from reticent.wire.contribution import Message

log = logging.getLogger("reticent")

_ARTICLES, _PAST_READERS, _SHARERS = 216, 40_000, 1200
_OF_A_REAL_SITE = ("config", "catalog", "feed", "model", "database", "keys", "embeddings", "role")


def serve_demo(options: Mapping[str, Any], build: Callable[..., object]) -> None:
    """`build` is `reticent.build`, which lies above this layer."""
    if clash := next((name for name in options if name.startswith(_OF_A_REAL_SITE)), None):
        raise OptionError(f"--demo makes up its own site, and takes no {flag(clash)}.")
    settings = Settings.of({"sensitive": "health=Health", **options})
    settings.rules()
    log.info("Making up %d articles and their readers.", _ARTICLES)
    clicks, catalog = generate_sample(_PAST_READERS + _SHARERS, items=_ARTICLES)
    articles = [Article(str(item), title, *category.split("|")) for item, title, category in catalog.iter_rows()]
    today = clicks.filter(pl.col("user") > _PAST_READERS).group_by("user").agg(pl.col("item").cast(pl.String))

    def pages(state: State) -> list[Route]:
        epoch = state.current.manifest.epoch.number
        messages = (Message(secrets.token_hex(16), 1, dict.fromkeys(items, 4)) for items in today["item"].to_list())
        state.inbox.store([Upload(epoch, message) for message in messages])
        log.info("This is the demo. Open the last address below in a browser; its dashboard needs no password.")
        return Pages(articles, state).routes()

    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # or the folder would stay
    with _scratch(options.get("state")) as name:
        folder = Path(name)
        listed = catalog.with_columns(url=pl.Series([article.address for article in articles]))
        past = clicks.filter(pl.col("user") <= _PAST_READERS)
        build(past, catalog=listed, output=folder / "model", ledger=folder / "ledger", quiet=True)
        serve(replace(settings, state=str(folder / "state"), model=str(folder / "model"), database=None), pages)


def _scratch(within: str | None) -> TemporaryDirectory[str]:
    """Never the state folder itself, which may be a real site's."""
    try:
        if within:
            Path(within).mkdir(mode=0o700, parents=True, exist_ok=True)
        return TemporaryDirectory(prefix="reticent-demo-", dir=within)
    except OSError as error:
        raise StateError(f"Cannot make a folder for the demo: {error.strerror}.") from error
