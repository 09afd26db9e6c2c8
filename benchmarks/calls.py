"""The calls of a model, a device and a server, for a small site and reader and for large ones."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from common import print_heading, print_row
from content import articles
from speed import seconds

import reticent
from harness import LocalSite
from reticent.data.catalog import read_catalog
from reticent.data.sample import generate_sample

SIZES = ((1_000, 10), (50_000, 1_000))
REPEATS = 5

type Calls = dict[str, Callable[[], object]]


def model_calls(path: Path, catalog: pl.DataFrame, history: list[str]) -> Calls:
    model = reticent.load(path)
    both = reticent.combine(model, reticent.load(path))
    return {
        "`load`, and a first list": lambda: reticent.load(path).recommend(history),
        "`Model.recommend`": lambda: model.recommend(history),
        "`Model.similar`": lambda: model.similar(history[0]),
        "`Model.predict`": lambda: model.predict(history, model.items[:100]),
        "`Model.save`": lambda: model.save(path),
        "`Model.with_catalog`": lambda: model.with_catalog(catalog),
        "`combine`, a list": lambda: both.recommend(history),
    }


def device_calls(site: LocalSite, history: list[str]) -> Calls:
    device, unread = site.device(*history), iter(site.model.items)
    device.sync()

    def share_one_more() -> None:
        device.rate(next(unread), 5)
        if device.share() is None:
            raise SystemExit("Nothing was shared.")

    return {
        "`Device.sync`, the first": lambda: site.device(agrees=False).sync(),
        "`Device.sync`, nothing new": device.sync,
        "`Device.record`": lambda: device.record(history[0], seconds=40),
        "`Device.recommend`": device.recommend,
        "`Device.like_this`": lambda: device.like_this(history[0]),
        "`Device.sections`": device.sections,
        "`Device.rate` and `share`": share_one_more,
        "`Device.preview`": device.preview,
        "`Device.export`": lambda: device.export(site.folder.with_name("profile.json")),
    }


def server_calls(site: LocalSite) -> Calls:
    def get(path: str) -> Callable[[], object]:
        return lambda: site.http.get(path, headers=site.token).raise_for_status()

    return {f"GET `{path}`": get(path) for path in ("/v1/model", "/web/reticent.js", "/dashboard", "/metrics")}


def milliseconds(items: int, reads: int) -> dict[str, float]:
    catalog, log = articles(items).drop("published"), generate_sample(100_000, items=items)[0]
    log = log.select("user", item=catalog["item"].gather(log["item"] - 1))
    history = np.random.default_rng(0).choice(log["item"].unique(maintain_order=True), reads, replace=False).tolist()
    with TemporaryDirectory() as name:
        path = Path(name, "site.model")
        model = reticent.build(log, catalog=catalog, output=path, ledger=Path(name, "ledger"), quiet=True)
        print(f"{items:,} items: a file of {path.stat().st_size / 1e6:.1f} MB")
        options = {"catalog": read_catalog(catalog), "built": model.contents, "sensitive": "none"}
        with LocalSite(Path(name, "site"), **options) as site:
            calls = model_calls(path, catalog, history) | device_calls(site, history) | server_calls(site)
            return {call: 1000 * seconds(work, REPEATS) for call, work in calls.items()}


def main() -> None:
    columns = [milliseconds(*size) for size in SIZES]
    print_heading("Milliseconds", *(f"{items:,} items, {reads:,} read" for items, reads in SIZES))
    for call in columns[0]:
        print_row(call, *(f"{column[call]:,.1f}" for column in columns))


if __name__ == "__main__":
    main()
