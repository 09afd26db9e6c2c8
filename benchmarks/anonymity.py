"""The penalty and the time of `anonymize`, beside anjana. Penalties on adult are worked out here, from the files.

anjana pins NumPy, so it is installed into an environment of its own, in the folder that is named, or a temporary one.
"""

import csv
import json
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from common import DATA, print_heading, print_row

from reticent.anonymity import anonymize

ADULT = DATA / "adult"
QUASI = ["sex", "age", "race", "marital-status", "education", "native-country", "workclass"]
SETTINGS = {"quasi": QUASI, "sensitive": "occupation", "hierarchies": ADULT / "hierarchies"}
DEMANDS = [{"k": 10}, {"k": 10, "l": 3}, {"k": 10, "t": 0.5}]
ROWS, REPEATS = 30_162, 3


def adult_penalty(file: Path) -> float:
    released = pl.read_csv(file, infer_schema=False)
    total = (ROWS - len(released)) * len(QUASI)
    for name in QUASI:
        text = (ADULT / "hierarchies" / f"adult_hierarchy_{name}.csv").read_text()
        paths = list(csv.reader(text.splitlines(), delimiter=";"))
        leaves = Counter(label for leaf, *labels in paths for label in set(labels) - {leaf})
        total += sum(leaves[cell] for cell in released[name]) / len(paths)
    return total / ROWS / len(QUASI)


def timed(table: Path, out: Path, **options: object) -> tuple[float, float]:
    """The penalty, and the seconds from file to file."""
    started = time.perf_counter()
    release = anonymize(table, quiet=True, **options)
    release.save(out)
    return release.penalty, time.perf_counter() - started


def process(*words: object) -> tuple[str, float]:
    started = time.perf_counter()
    output = subprocess.run(list(map(str, words)), check=True, capture_output=True, text=True).stdout
    return output, time.perf_counter() - started


def label(demands: dict[str, float]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in demands.items())


def beside_anjana(environment: Path, out: Path) -> None:
    if not environment.exists():
        process(sys.executable, "-m", "venv", environment)
        process(environment / "bin" / "pip", "install", "anjana")
    peer = [environment / "bin" / "python", Path(__file__).with_name("anonymity_peer.py"), ADULT, out]
    command = [sys.executable, "-m", "reticent", "anonymize", ADULT / "adult.csv", "-o", out]
    command += ["--quasi", ",".join(QUASI), "--sensitive", "occupation", "--hierarchies", ADULT / "hierarchies"]
    timed(ADULT / "adult.csv", out, **SETTINGS, k=10)  # compiles
    print_heading("Demand", "Penalty", "anjana's", "Seconds", "anjana's", "Speed", "As a process", "anjana's")
    for demands in DEMANDS:
        runs = [process(*peer, json.dumps([QUASI, "occupation", demands])) for _ in range(REPEATS)]
        their_penalty, theirs = adult_penalty(out), median(float(output.split()[-1]) for output, _ in runs)
        ours = median(timed(ADULT / "adult.csv", out, **SETTINGS, **demands)[1] for _ in range(REPEATS))
        whole = process(*command, *(f"-{name}={value}" for name, value in demands.items()))[1]
        times = ours, theirs, f"{theirs / ours:.1f}×", whole, median(seconds for _, seconds in runs)
        print_row(label(demands), adult_penalty(out), their_penalty, *times)


def methods(out: Path) -> None:
    everything = [*DEMANDS, {"k": 10, "t": 0.2}]
    print_heading("Method", *map(label, everything))
    for method in ("local", "mondrian", "samarati", "top-down", "bottom-up"):
        runs = (timed(ADULT / "adult.csv", out, method=method, **SETTINGS, **demands) for demands in everything)
        print_row(method, *(f"{penalty:.3f}, {seconds:.1f} s" for penalty, seconds in runs))


def a_million_rows(folder: Path, out: Path) -> None:
    random, rows = np.random.default_rng(0), 1_000_000
    adult = pl.read_csv(ADULT / "adult.csv", separator=";")
    # Each column is drawn on its own, so that rows do not simply repeat.
    table = pl.DataFrame([adult[name].gather(random.integers(ROWS, size=rows)) for name in (*QUASI, "occupation")])
    table.with_columns(
        born=np.datetime64("1940-01-01") + random.integers(25_000, size=rows),
        zip=random.choice(random.integers(10_000, 99_999, 20_000), rows),
        pay=random.lognormal(10, 0.6, rows).astype(int),
    ).write_csv(folder / "million.csv")
    unique = {"quasi": ["sex", "race", "born", "zip", "pay"], "sensitive": "occupation"}
    print_heading("A million rows", "Demand", "Penalty", "Seconds")
    for name, settings in (("adult's columns", SETTINGS), ("sex, race, date, postcode and pay", unique)):
        for demands in (DEMANDS[0], {"k": 10, "l": 3, "t": 0.5}):
            print_row(name, label(demands), *timed(folder / "million.csv", out, **settings, **demands))


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        beside_anjana(Path(sys.argv[1]) if sys.argv[1:] else scratch / "anjana", scratch / "out.csv")
        methods(scratch / "out.csv")
        a_million_rows(scratch, scratch / "out.csv")
