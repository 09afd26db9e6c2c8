"""Time building and ranking beside `implicit`, on globo and on generated logs of its size and ten times it."""

import os
import statistics
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import peer
import polars as pl
from common import LOGS, print_heading, print_row
from implicit.nearest_neighbours import CosineRecommender
from scipy import sparse

import reticent
from reticent.data.sample import generate_sample

RETICENT = Path(sys.executable).with_name("reticent")
GLOBO_READERS, GLOBO_ITEMS = 322_897, 46_033
HISTORIES = 2000


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The median."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def process(*words: object, repeats: int = 1) -> tuple[float, float]:
    """Seconds and peak gigabytes of a whole process."""
    peaks = []

    def run() -> None:
        child = subprocess.Popen(list(map(str, words)), stdout=subprocess.DEVNULL)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        if child.returncode:
            raise SystemExit(f"{words} failed.")
        peaks.append(usage.ru_maxrss * 1024 / 1e9)

    return seconds(run, repeats), max(peaks)


def write_logs(folder: Path) -> dict[str, Path]:
    logs = {"globo": folder / "globo.parquet", "globo as CSV": folder / "globo.csv"}
    logs["globo"].symlink_to(LOGS["globo"].resolve())
    globo = pl.read_parquet(LOGS["globo"])
    globo.write_csv(logs["globo as CSV"])
    globo.select(item=pl.nth(1)).unique().write_csv(folder / "globo.catalog")
    for times in (1, 10):
        log, catalog = generate_sample(times * GLOBO_READERS, items=GLOBO_ITEMS)
        path = logs[f"generated, {times}×"] = folder / f"generated-{times}.parquet"
        log.write_parquet(path)
        catalog.select("item").write_csv(path.with_suffix(".catalog"))
    return logs


def time_build(name: str, log: Path) -> None:
    model, catalog = log.with_suffix(".model"), log.with_suffix(".catalog")
    ours, our_peak = process(RETICENT, "build", log, "--catalog", catalog, "-o", model, "--quiet", repeats=3)
    theirs, their_peak = process(sys.executable, peer.__file__, log)
    size = f"{model.stat().st_size / 1e6:.2f} MB"
    print_row(
        name, f"{ours:.1f} s, {our_peak:.2f} GB", f"{theirs:.1f} s, {their_peak:.2f} GB", f"{theirs / ours:.1f}×", size
    )


def time_ranking(name: str, log: Path) -> None:
    model, table = reticent.load(log.with_suffix(".model")), pl.read_parquet(log)
    matrix, ids = peer.read(log)
    knn, als = CosineRecommender(), peer.fit_als(matrix, rounds=1)
    with warnings.catch_warnings(action="ignore"):  # implicit warns about its own intermediate matrix
        knn.fit(matrix, show_progress=False)

    ours = seconds(lambda: model.recommend_all(table, quiet=True), 3)
    theirs = seconds(lambda: knn.recommend(np.arange(matrix.shape[0]), matrix, N=10))
    print_row(name, "every reader", f"{ours:.1f} s", "kNN", f"{theirs:.1f} s", f"{theirs / ours:.1f}×")

    users = np.random.default_rng(0).choice(matrix.shape[0], HISTORIES)
    rows = [matrix[user] for user in users]
    histories = [[ids[number] for number in row.indices] for row in rows]
    numbers = {item: number for number, item in enumerate(ids)}

    def from_ids() -> None:
        for history in histories:
            known = [numbers[item] for item in history]
            row = sparse.csr_matrix((np.ones(len(known)), known, [0, len(known)]), (1, len(ids)))
            [ids[number] for number in knn.recommend(0, row, N=10)[0].tolist()]

    calls = {
        "ALS, a stored reader": lambda: [als.recommend(user, matrix[user], N=10) for user in users],
        "kNN, from ids to ids": from_ids,
        "kNN, a stored reader": lambda: [knn.recommend(user, matrix[user], N=10) for user in users],
        "kNN, a ready-made row": lambda: [knn.recommend(0, row, N=10) for row in rows],
    }

    def one_at_a_time() -> None:
        for history in histories:
            model.recommend(history)

    for call, work in calls.items():
        ours, theirs = (seconds(each, 7) / HISTORIES * 1e6 for each in (one_at_a_time, work))
        print_row(name, "one history", f"{ours:.0f} µs", call, f"{theirs:.0f} µs", f"{theirs / ours:.1f}×")


def main() -> None:
    with TemporaryDirectory() as folder:
        os.environ["RETICENT_LEDGER"] = str(Path(folder, "ledger"))
        # In a process of its own, since a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            logs = pool.submit(write_logs, Path(folder)).result()
        print_heading("Log", "`reticent build`", "Reading and ALS", "Faster by", "Model file")
        for name, log in logs.items():
            time_build(name, log)

        print_heading("Log", "`reticent recommend`", "Whole process")
        for name in ("globo", "generated, 10×"):
            model = logs[name].with_suffix(".model")
            one = process(RETICENT, "recommend", model, "--history", *reticent.load(model).items[:50:5], repeats=5)
            everyone = process(
                RETICENT, "recommend", model, "--histories", logs[name], "-o", Path(folder, "top.csv"), "-q"
            )
            for option, (taken, peak) in (("`--history`", one), ("`--histories`", everyone)):
                print_row(name, option, f"{taken:.2f} s, {peak:.2f} GB")

        print_heading("Log", "Top 10 for", "Reticent", "implicit", "Takes", "Faster by")
        for name in ("globo", "generated, 10×"):
            time_ranking(name, logs[name])


if __name__ == "__main__":
    main()
