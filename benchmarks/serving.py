"""Durable contributions a second, and the server's memory. The client runs on the same cores as the server.

If RETICENT_TEST_POSTGRES names a PostgreSQL, that is measured too.
"""

import os
import re
import socket
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import plain_collector
import polars as pl
import psycopg
from accuracy import catalog_of, likes
from common import print_heading, print_row
from load import bodies, upload

from harness import ServerProcess, wait_for

UPLOADS = 100_000
SIZES = (100_000, 300_000, 1_000_000)


def rates(url: str, histories: list[list[str]], uploads: int) -> list[float]:
    """With connections kept open as by a proxy, with a new one for each upload, and one upload at a time."""
    return [
        upload(url, 1, bodies(islice(cycle(histories), uploads))),
        upload(url, 1, bodies(islice(cycle(histories), uploads // 5)), reconnect=True),
        upload(url, 1, bodies(islice(cycle(histories), uploads // 50)), 1),
    ]


def our_rates(histories: list[list[str]], *options: str) -> list[float]:
    with TemporaryDirectory() as folder:
        with ServerProcess(Path(folder), *options) as server:
            measured = rates(server.url, histories, UPLOADS)
        with ServerProcess(Path(folder), *options) as after_a_kill:
            if after_a_kill.status["epochs"][0]["contributions"] != UPLOADS + UPLOADS // 5 + UPLOADS // 50:
                raise SystemExit("An acknowledged contribution was lost.")
    return measured


def plain_rates(histories: list[list[str]]) -> list[float]:
    with TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0), backlog=4096) as listener:
        command = [sys.executable, plain_collector.__file__, f"{folder}/uploads.sqlite", str(listener.fileno())]
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as process:
            try:
                url = f"http://127.0.0.1:{listener.getsockname()[1]}"
                upload(url, 1, bodies(histories[:1]))  # waits for it to start
                return rates(url, histories, UPLOADS // 5)
            finally:
                process.kill()


def peak_megabytes(server: ServerProcess) -> str:
    peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[0]
    return f"{int(peak) * 1024 / 1e6:.0f} MB"


def report_memory(histories: list[list[str]], catalog: pl.DataFrame, size: int) -> None:
    with TemporaryDirectory() as folder:
        catalog.write_csv(Path(folder, "items.csv"))
        with ServerProcess(Path(folder), "--catalog", "items.csv") as server:
            rate = upload(server.url, 1, bodies(islice(cycle(histories), size)))
            collecting = peak_megabytes(server)
        with ServerProcess(Path(folder), "--catalog", "items.csv", "--epoch", "1s") as server:  # so it closes at once
            start = time.perf_counter()
            wait_for(lambda: time.sleep(0.2) or server.status["epochs"][-1]["state"] == "published", 600)
            print_row(
                f"{size:,}", f"{rate:,.0f}", collecting, peak_megabytes(server), f"{time.perf_counter() - start:.0f} s"
            )


def main() -> None:
    log = likes("globo")
    histories = log.group_by("user", maintain_order=True).agg(pl.col("item").cast(pl.String))["item"].to_list()
    print_heading("Uploads a second", "256 open connections", "A connection for each", "One at a time")
    print_row("One SQLite insert for each", *(f"{rate:,.0f}" for rate in plain_rates(histories)))
    print_row("Reticent, SQLite", *(f"{rate:,.0f}" for rate in our_rates(histories)))
    if url := os.environ.get("RETICENT_TEST_POSTGRES"):
        with psycopg.connect(url, autocommit=True) as db:
            db.execute("CREATE SCHEMA benchmark")
            try:
                address = f"{url}{'&' if '?' in url else '?'}options=-csearch_path%3Dbenchmark"
                print_row(
                    "Reticent, PostgreSQL", *(f"{rate:,.0f}" for rate in our_rates(histories, "--database", address))
                )
            finally:
                db.execute("DROP SCHEMA benchmark CASCADE")

    print_heading("Contributions", "A second", "Memory, collecting", "Memory, closing", "Closing takes")
    for size in SIZES:
        report_memory(histories, catalog_of(log), size)


if __name__ == "__main__":
    main()
