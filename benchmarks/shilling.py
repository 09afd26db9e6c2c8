"""How well and how fast `detect` finds fake accounts. Give some of attacks, clean, spam and speed, or none for all."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from common import DATA, LOGS, print_heading, print_row

from reticent.data.interactions import read_interactions
from reticent.shilling import attack, detect
from reticent.shilling.options import KINDS, METHODS

SEED = 9100
"""No setting was chosen on the attacks, targets or folds that follow from it."""
FILMS = {"ml-100k": DATA / "ml-100k" / "u.data", "ml-1m": LOGS["ml-1m"]}
SIZES = {"ml-100k": (0.03, 0.05, 0.1), "ml-1m": (0.01, 0.03, 0.1)}
CLEAN = {
    **{name: (path, {}) for name, path in (FILMS | LOGS).items()},
    "ml-latest-small": (DATA / "ml-latest-small" / "ratings.csv", {}),
    "filmtrust": (DATA / "filmtrust" / "ratings.txt", {}),
    "movietweetings": (DATA / "movietweetings-100k" / "ratings.dat", {}),
    "jester": (DATA / "jester" / "jester-data-1.zip", {"layout": "wide", "missing": "99", "skip_columns": 1}),
    "goodbooks": (DATA / "goodbooks" / "ratings.csv.zip", {}),
    "deskdrop": (DATA / "deskdrop" / "users_interactions.zip", {}),
}
MANNERS = {
    "Push": (1, {}),
    "Nuke three, disguised": (3, {"intent": "nuke", "noise": 0.2, "target_shift": 0.5, "user_shift": 0.5}),
    "Wreck": (0, {"intent": "wreck"}),
}


def ratings_of(path: Path) -> pl.DataFrame:
    """Without times, which would make it easier."""
    log = read_interactions(path)
    return pl.DataFrame(
        [log.user_ids.gather(log.users), log.item_ids.gather(log.items), pl.Series("rating", log.ratings)]
    )


def f1(table: pl.DataFrame, targets: int, rng: np.random.Generator, **plan: object) -> float:
    """Targets are any items with 5 ratings or more. Accounts are renamed and rows shuffled."""
    items = table["item"].value_counts().filter(pl.col("count") >= 5)["item"].sort().to_numpy()
    chosen, seed = rng.choice(items, targets, replace=False), int(rng.integers(2**31))
    attacked = attack(table, targets=chosen, seed=seed, quiet=True, **plan).to_frame()
    attacked = attacked.with_columns(pl.col("user").hash(seed)).sample(fraction=1, shuffle=True, seed=seed)
    flagged = set(detect(attacked.drop("fake"), quiet=True).scores.filter("flagged")["user"])
    fakes = set(attacked.filter(fake=1)["user"].cast(pl.String))
    return 2 * len(flagged & fakes) / (len(flagged) + len(fakes))


def attacks() -> None:
    rng = np.random.default_rng(SEED)
    print_heading("Least F1 over the sizes", *KINDS)
    for name, path in FILMS.items():
        table = ratings_of(path)
        for manner, (targets, plan) in MANNERS.items():
            least = (min(f1(table, targets, rng, kind=k, size=size, **plan) for size in SIZES[name]) for k in KINDS)
            print_row(f"{name}: {manner}", *least)


def clean() -> None:
    print_heading("Table", "Accounts", "Flagged")
    for name, (path, options) in CLEAN.items():
        flagged = detect(path, quiet=True, **options).scores["flagged"]
        print_row(name, f"{len(flagged):,}", flagged.sum())


def spam() -> None:
    ratings, labels = (DATA / "amazon-spam" / name for name in ("profiles.txt", "labels.txt"))
    print_heading("F1", "No labels", "Five folds", "Folds by items")
    for method in METHODS:
        cells = ["", "", ""]
        if method not in ("tree", "hysad"):
            truth = pl.read_csv(labels, separator=" ", has_header=False, new_columns=["user", "fake"])
            scored = detect(ratings, method=method, quiet=True).scores.join(truth, on="user")
            cells[0] = 2 * scored.filter("flagged")["fake"].sum() / (scored["flagged"].sum() + scored["fake"].sum())
        if method in ("default", "tree", "hysad"):
            for at, folds in enumerate(("accounts", "items"), 1):
                runs = (
                    detect(ratings, labels=labels, method=method, folds=folds, seed=SEED + n, quiet=True)
                    for n in range(3)
                )
                cells[at] = float(np.mean([run.accuracy.f1 for run in runs]))
        print_row(method, *cells)


def speed() -> None:
    """The large table is ten copies of ml-1m side by side, each with accounts and items of its own."""
    print_heading("Ratings", "Fakes", "Flagged", "Seconds", "GB")
    films = ratings_of(FILMS["ml-1m"])
    for copies in (1, 10):
        table = pl.concat(films.with_columns(pl.col("user", "item") + f"-{copy}") for copy in range(copies))
        attacked = attack(table, kind="aop", targets=["1000-0"], size=0.03, fillers=185, seed=SEED, quiet=True)
        with TemporaryDirectory() as folder:
            ratings, found = Path(folder, "ratings.csv"), Path(folder, "found.csv")
            attacked.save(ratings)
            start = time.perf_counter()
            command = [sys.executable, "-m", "reticent", "detect", ratings, "-q", "-o", found]
            usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)[2]
            seconds, flagged = time.perf_counter() - start, pl.read_csv(found)["flagged"].sum()
        print_row(f"{len(attacked.log.users):,}", attacked.fake.sum(), flagged, f"{seconds:.1f}", usage.ru_maxrss / 1e6)


if __name__ == "__main__":
    for part in (attacks, clean, spam, speed):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
