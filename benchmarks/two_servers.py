"""The split channel through real processes: an upload's size, its time in a browser, and reports a second.

A catalogue of 3,000 items fills the first epoch's cells. Each report has a token, as by default.
"""

import os
import random
import secrets
import shutil
import signal
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from timeit import repeat

import httpx
import numpy as np
from common import print_heading, print_row
from msgspec.structs import replace
from playwright.sync_api import sync_playwright

from harness import ServerProcess, free_port, wait_for
from reports import report_of, showing, token_from
from reticent.models import cell_choice
from reticent.models.cells import MAX_ONES, Cells
from reticent.models.counts import Audience
from reticent.wire import bhttp, ohttp
from reticent.wire.epoch_settings import EpochSettings, settings_in
from reticent.wire.report import REPORT_PATH, Reports
from web_worker import bundle, start_worker

IDS = [f"article-{number}" for number in range(3000)]
PATH = REPORT_PATH.format(epoch=1)
REPORTS, CONNECTIONS, TRIES = 500, 8, 5

SOURCE = """
import { jobs } from "./src/secrecy";

const functions = {
  async report(...given) {
    const start = performance.now();
    return [await jobs.report(...given), (performance.now() - start) / 1000];
  },
};
"""


@contextmanager
def deployed() -> Iterator[tuple[ServerProcess, ServerProcess, ServerProcess]]:
    """The first server, the second and a relay."""
    with TemporaryDirectory() as name:
        folder, port = Path(name), free_port()
        (folder / "items.csv").write_text("\n".join(["item", *IDS]))
        with (
            ServerProcess(folder, "--role", "second", "--state", "second") as second,
            ServerProcess(folder, "--to", f"http://127.0.0.1:{port}", command="relay") as relay,
            ServerProcess(
                folder,
                *("--catalog", "items.csv", "--sensitive", "none", "--port", port, "--work-bits", 0),
                *("--second-server", second.url, "--second-secret", "second/keys/second-secret", "--relay", relay.url),
            ) as first,
        ):
            wait_for(lambda: first.manifest.settings)
            yield first, second, relay


def for_the_relay(settings: EpochSettings, report: bytes, token: dict[str, str]) -> tuple[bytes, ohttp.ResponseKey]:
    request = bhttp.Request(
        "POST", "https", "", PATH, (("Content-Type", "application/octet-stream"), *token.items()), report
    )
    return ohttp.encapsulate(ohttp.KeyConfig.of(settings.gateway), request.encode(0))


def news_cells(live: int) -> Cells:
    """What a server asks for once it has found that its readers want news."""
    return cell_choice.for_steps(IDS[:live], np.arange(live), Audience(5000, 0, 4), 1, counts_too=True)


def report_uploads(first: ServerProcess) -> None:
    """The server must accept what the browser made for its cells. The other cells are those of later epochs."""
    manifest, token = first.manifest, showing(token_from(first))
    settings = settings_in(manifest)
    served = settings.split.cells
    print_heading("An upload", "Cells", "Most ones", "Bytes", "Through a relay", "Python, s", "A Chromium worker, s")
    with sync_playwright() as playwright, TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        script = bundle(SOURCE, Path(folder))
        for name, cells in (
            ("3,000 items", served),
            ("The largest allowed", replace(served, max_ones=MAX_ONES)),
            ("200 live news items", news_cells(200)),
            ("3,000 live news items", news_cells(3000)),
        ):
            reports = Reports(replace(settings, split=replace(settings.split, cells=cells)).encode())
            keys = {"firstKey": settings.split.first_key, "secondKey": manifest.second.share_key}
            recipe = keys | {"length": cells.length, "maxOnes": cells.max_ones, "digest": reports.digest}
            ones, nonce = random.sample(range(cells.length), cells.max_ones), secrets.token_bytes(16)
            made = [start_worker(browser, script)("report", recipe, ones, nonce) for _ in range(TRIES)]
            make = partial(reports.make, ones, nonce, bytes.fromhex(keys["secondKey"]))
            python, report = median(repeat(make, number=1, repeat=TRIES)), made[0][0]
            sizes = cells.length, cells.max_ones, len(report), len(for_the_relay(settings, report, token)[0])
            print_row(name, *(f"{size:,}" for size in sizes), python, median(seconds for _, seconds in made))
            if cells is served:
                first.http.post(PATH, content=report, headers=token).raise_for_status()
    wait_until_summed(first, 1)


def wait_until_summed(first: ServerProcess, reports: int) -> None:
    wait_for(lambda: time.sleep(0.1) or not first.status["waiting"], 600)
    if first.status["epochs"][0]["contributions"] != reports:
        raise SystemExit("An honest report was lost or rejected.")


def cpu_seconds(server: ServerProcess) -> float:
    """Of all its threads, in the kernel too."""
    user, system = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def timed(work: Callable[[], object], *servers: ServerProcess) -> np.ndarray:
    """Seconds by the clock, and then of each server's processor time."""
    before = np.array([time.perf_counter(), *map(cpu_seconds, servers)])
    work()
    return np.array([time.perf_counter(), *map(cpu_seconds, servers)]) - before


def senders(first: ServerProcess, relay: ServerProcess | None) -> list[Callable[[httpx.Client], object]]:
    """With all of the devices' work done beforehand."""
    manifest = first.manifest

    def prepared() -> Callable[[httpx.Client], object]:
        report, token = report_of(manifest, random.sample(IDS, 10)).encode(), showing(token_from(first))
        if relay is None:
            return lambda http: http.post(first.url + PATH, content=report, headers=token)
        sealed, _ = for_the_relay(settings_in(manifest), report, token)
        return lambda http: http.post(relay.url, content=sealed, headers={"Content-Type": ohttp.REQUEST_TYPE})

    return [prepared() for _ in range(REPORTS)]


def report_rates(name: str, first: ServerProcess, second: ServerProcess, relay: ServerProcess | None) -> None:
    """The second server is paused during the uploads, so that storing and verifying are timed apart."""
    sends, expected = senders(first, relay), first.status["epochs"][0]["contributions"] + REPORTS
    second.process.send_signal(signal.SIGSTOP)
    with httpx.Client(timeout=60) as http, ThreadPoolExecutor(CONNECTIONS) as pool:
        storing = timed(lambda: list(pool.map(lambda send: send(http), sends)), first, second)
    second.process.send_signal(signal.SIGCONT)
    verifying = timed(partial(wait_until_summed, first, expected), first, second)
    rates = REPORTS / np.array([storing[0], verifying[0], *(storing + verifying)[1:]])
    print_row(name, *(f"{rate:.0f}" for rate in rates), f"{verifying[1:].sum() / verifying[0]:.1f}")


def main() -> None:
    with deployed() as (first, second, relay):
        report_uploads(first)
        per_core = (f"The {server}, a CPU-second" for server in ("first", "second"))
        print_heading("Reports of full size", "Stored a second", "Verified a second", *per_core, "Cores busy verifying")
        report_rates("Sent straight", first, second, None)
        report_rates("Through a relay", first, second, relay)


if __name__ == "__main__":
    main()
