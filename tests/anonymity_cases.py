"""Generated tables of people, and the privacy models written out plainly, to judge releases by."""

import csv
import math
from collections import Counter, defaultdict
from fractions import Fraction
from itertools import accumulate

import numpy as np
import polars as pl

QUASI = ["age", "town", "born", "zip"]
TOWNS = {"Bath": "South", "Dover": "South", "Hove": "South", "Leeds": "North", "York": "North", "Perth": "Scotland"}
TOWN_HIERARCHY = pl.DataFrame({"0": list(TOWNS), "1": list(TOWNS.values()), "2": "*"})


def people(rows):
    """Illness and pay depend on age, so that the demands on them bite."""
    random = np.random.default_rng(0)
    age = random.integers(18, 80, rows)
    illnesses = np.array(["acne", "flu", "gout", "mumps", "ulcer", "shingles"])
    table = {
        "name": [f"p{row}" for row in range(rows)],
        "age": [None if random.random() < 0.03 else int(years) for years in age],
        "town": random.choice(list(TOWNS), rows, p=[0.4, 0.25, 0.15, 0.1, 0.07, 0.03]),
        "born": np.datetime64("1990-01-01") + random.integers(0, 2000, rows),
        "zip": [f"0{code}" for code in random.choice(random.integers(1000, 3000, 25), rows)],
        "illness": illnesses[(age // 25 + random.integers(0, 5, rows)) % 6],
        "pay": 1000 * (age // 8 + random.integers(0, 12, rows)),
    }
    return pl.DataFrame(table).cast(pl.String).fill_null("")


def read_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def classes(rows, quasi, sensitive):
    found = defaultdict(list)
    for row in rows:
        found[tuple(row[name] for name in quasi)].append(row[sensitive])
    return found


def distance(values, others, order=None):
    own, other = Counter(values), Counter(others)
    gaps = [Fraction(own[v], len(values)) - Fraction(other[v], len(others)) for v in order or other]
    return sum(map(abs, accumulate(gaps))) / (len(order) - 1) if order else sum(map(abs, gaps)) / 2


def faults(rows, quasi, sensitive, demands, weights=None):
    """The names of the demands that some class fails."""
    whole = [row[sensitive] for row in rows]
    order = sorted(set(whole), key=float) if whole[0].isdigit() else None
    found = set()
    for cells, values in classes(rows, quasi, sensitive).items():
        counts, least = sorted(Counter(values).values(), reverse=True), demands.get("l", 1)
        entropy = -sum(count / len(values) * math.log(count / len(values)) for count in counts)
        supersets = [whole]
        if "n" in demands:
            shared = [{one, other} for one in range(len(quasi)) for other in range(len(quasi))]
            alike = ([row[sensitive] for row in rows if all(row[quasi[at]] == cells[at] for at in s)] for s in shared)
            supersets += [each for each in (values, *alike) if len(each) >= demands["n"]]
        holds = {
            "k": len(values) >= demands.get("k", 1),
            "l": len(counts) >= max(least, demands.get("p", 1)),
            "diversity": demands.get("diversity") != "entropy" or entropy >= math.log(least) - 1e-9,
            "c": "c" not in demands or counts[0] < demands["c"] * sum(counts[least - 1 :]),
            "alpha": counts[0] / len(values) <= demands.get("alpha", 1),
            "t": "t" not in demands or any(distance(values, each, order) <= demands["t"] + 1e-9 for each in supersets),
            "min_weight": not weights or sum(map(weights.get, values)) >= demands["min_weight"],
        }
        found |= {name for name, is_met in holds.items() if not is_met}
    return found


def covered(cell, values):
    """Those of a column's values that a cell stands for."""
    if cell.startswith("["):
        key = str if "-" in cell[2:] else float
        low, high = map(key, cell[1:-1].split(", "))
        return {value for value in values if value and low <= key(value) <= high}
    if cell.endswith("*"):
        return {value for value in values if value.startswith(cell.rstrip("*"))}
    return {value for value in values if cell in (value, TOWNS.get(value))}


def penalty(released, original, quasi):
    """Xu et al.'s, with a row that was left out costing 1."""
    total = (len(original) - len(released)) * len(quasi)
    for name in quasi:
        values = set(original[name])
        place = {"age": float, "born": lambda text: np.datetime64(text).astype(int)}.get(name)
        for cell, count in Counter(row[name] for row in released).items():
            if cell.startswith("["):
                low, high = map(place, cell[1:-1].split(", "))
                total += count * (high - low) / np.ptp([place(value) for value in values if value])
            elif cell not in values:
                total += count * len(covered(cell, values)) / len(values)
    return total / len(original) / len(quasi)
