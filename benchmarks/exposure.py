"""The exposure scores: the IRT fit against published values and girth, guesses from friends, and time."""

import tempfile
import time
from pathlib import Path

import girth
import numpy as np
import polars as pl
from common import DATA, print_heading, print_row

from reticent.exposure import METHODS, score_profiles

LTM = np.array([[0.8254, 0.7229, 0.8905, 0.6886, 0.6575], [-3.3597, -1.3696, -0.2799, -1.8659, -3.1236]])
AUDIENCES = pl.Series(["only me", "friends", "friends of friends", "everyone"])


def timed(function, *arguments, repeats=3, **options):
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function(*arguments, **options)
        seconds.append(time.perf_counter() - start)
    return result, min(seconds)


def drawn(people, attributes, top):
    """Levels from a graded model, and its discriminations and thresholds."""
    random = np.random.default_rng(0)
    slopes, thresholds = random.uniform(0.7, 2, attributes), np.sort(random.normal(size=(attributes, top)))
    tendencies = random.normal(size=(people, 1)) + random.logistic(size=(people, attributes)) / slopes
    return (tendencies[:, :, None] > thresholds).sum(axis=2), np.vstack([slopes, thresholds.T])


def fits():
    print_heading("Table", "Largest error", "girth's", "Fit and scores, s", "girth's fit, s")
    tables = {
        "LSAT": (pl.read_csv(DATA / "irt" / "LSAT.csv").to_numpy(), LTM),
        "20,000 × 20, two levels": drawn(20_000, 20, 1),
        "20,000 × 20, four levels": drawn(20_000, 20, 3),
    }
    for name, (levels, truth) in tables.items():
        is_binary = levels.max() == 1
        exposure, seconds = timed(score_profiles, pl.DataFrame(levels), method="irt", quiet=True)
        fitted = exposure.attributes["discrimination", "difficulty" if is_binary else "thresholds"]
        peer, peer_seconds = timed(girth.twopl_mml if is_binary else girth.grm_mml, levels.T)
        both = (fitted.to_dict(as_series=False).values(), (peer["Discrimination"], peer["Difficulty"]))
        errors = (float(abs(np.column_stack(list(parameters)).T - truth).max()) for parameters in both)
        print_row(name, *errors, seconds, peer_seconds)


def guesses():
    print_heading("Network", "Profiles", "PrivAware correct", "Shuffled", "Privometer", "Shuffled")
    for ego in ("0", "1912"):
        profiles = DATA / "ego-facebook" / f"{ego}.feat"
        links = pl.read_csv(profiles.with_suffix(".edges"), separator=" ", has_header=False)
        people = links[:, 0].unique().sort()
        graphs = links, links.select(pl.all().replace(people, np.random.default_rng(0).permutation(people)))
        counts = [score_profiles(profiles, graph=graph, method="privaware", quiet=True).attributes for graph in graphs]
        leaks = [score_profiles(profiles, graph=graph, method="privometer", quiet=True).scores for graph in graphs]
        shares = (table["correct"].sum() / table["verifiable"].sum() for table in counts)
        print_row(ego, len(leaks[0]), *shares, *(table["score"].mean() for table in leaks))


def speeds(folder, people=100_000):
    random = np.random.default_rng(0)
    columns = {"user": np.arange(people)}
    for place, levels in enumerate(drawn(people, 10, 3)[0].T):
        values = np.where(random.random(people) < 0.5, np.arange(people) // 100, random.integers(1000, size=people))
        columns |= {f"a{place}": values % (2 << place), f"a{place} visibility": AUDIENCES.gather(levels)}
    pl.DataFrame(columns).write_csv(folder / "profiles.csv")
    sources = random.integers(people, size=10 * people)
    targets = (sources + random.normal(0, 200, len(sources)).astype(int)) % people
    pl.DataFrame({"source": sources, "target": targets}).write_csv(folder / "links.csv")

    print_heading("Method", "ego-facebook 1912, s", f"{people:,} profiles, s")
    ego = DATA / "ego-facebook" / "1912"
    inputs = (ego.with_suffix(".feat"), ego.with_suffix(".edges")), (folder / "profiles.csv", folder / "links.csv")
    for method in METHODS:
        runs = (
            timed(score_profiles, table, graph=graph, method=method, quiet=True, repeats=1) for table, graph in inputs
        )
        print_row(method, *(seconds for _, seconds in runs))


if __name__ == "__main__":
    fits()
    guesses()
    with tempfile.TemporaryDirectory() as scratch:
        speeds(Path(scratch))
