"""m-invariance (Xiao and Tao, 2007): in every release, a person's group has the same set of values, its signature."""

import json
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from reticent.anonymity.demands import Demands
from reticent.anonymity.grouping import deal
from reticent.anonymity.measures import Verdict
from reticent.anonymity.mondrian import mondrian_classes
from reticent.anonymity.problem import Problem
from reticent.data.people import Column, Integers, classes_of
from reticent.errors import DataError

type Signatures = dict[str, tuple[str, ...]]


@dataclass(frozen=True, repr=False)
class Groups:
    of_rows: Integers
    counterfeits: list[tuple[int, str]]
    """The group and the value of each row that is made up."""


def read_history(path: Path) -> Signatures:
    """Our own CSV, whose ids must come back exactly: `id`, and `signature` as a JSON list."""
    try:
        table = pl.read_csv(path.read_bytes(), infer_schema=False).select("id", "signature")
        parsed = {text: tuple(sorted(map(str, json.loads(text)))) for text in table["signature"].unique()}
    except OSError as error:
        raise DataError(f"The history {path} cannot be read: {error.strerror}.") from None
    except pl.exceptions.PolarsError, ValueError, TypeError:
        raise DataError(f"{path} is not a history that -m wrote, or is damaged.") from None
    return {person: parsed[text] for person, text in table.iter_rows()}


def history_table(signatures: Signatures) -> pl.DataFrame:
    texts = {signature: json.dumps(signature) for signature in set(signatures.values())}
    return pl.DataFrame({"id": list(signatures), "signature": [texts[each] for each in signatures.values()]})


def signatures_of(people: pl.Series, groups: Integers, values: pl.Series) -> Signatures:
    """Rows with no id, such as counterfeits, count towards their group's signature."""
    rows = pl.DataFrame({"id": people, "group": groups, "value": values.fill_null("")})
    sets = {group: tuple(own) for group, own in rows.group_by("group").agg(pl.col("value").unique().sort()).iter_rows()}
    return {person: sets[group] for person, group, _ in rows.iter_rows() if person is not None}


def invariance(people: pl.Series, groups: Integers, values: pl.Series, earlier: Signatures) -> Verdict:
    now = signatures_of(people, groups, values)
    changed = np.bincount(groups, [now.get(person) != earlier.get(person, now.get(person)) for person in people])
    return Verdict("changed signatures", None, 0, changed.astype(np.float64), changed == 0)


def invariant_groups(problem: Problem, people: Column, earlier: Signatures, random: np.random.Generator) -> Groups:
    """People who were released before keep their signature. Gaps are filled by newcomers, or else by counterfeits."""
    column = problem.sensitives[0].column
    if people.values.has_nulls() or len(people.values) < problem.rows or not problem.sensitives[0].is_known.all():
        raise DataError(f"For -m, each row needs an id of its own in {people.name}, and a value in {column.name}.")
    ids, values, least = people.cells().to_list(), column.cells().to_list(), problem.demands.least_rows
    buckets: defaultdict[tuple[str, ...], defaultdict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    nearness = mondrian_classes(replace(problem, demands=Demands(k=least)))
    for row in np.argsort(nearness, kind="stable").tolist():
        buckets[earlier.get(ids[row], ())][values[row]].append(row)
    newcomers = buckets.pop((), defaultdict(list))
    if moved := sum(len(rows) for key, own in buckets.items() for value, rows in own.items() if value not in key):
        raise DataError(
            f"m-invariance cannot hold: for {moved:,} of the people, {column.name} has changed to a value outside "
            "their earlier group. Leave them out."
        )
    if (smallest := min(map(len, buckets), default=least)) < least:
        raise DataError(f"Groups of {least} cannot be made: an earlier release fixed some at {smallest} values.")

    groups, counterfeits, count = np.full(problem.rows, -1), [], 0
    for signature, own in buckets.items():
        needed = max(map(len, own.values()))
        for value in signature:
            while len(own[value]) < needed and newcomers[value]:
                own[value].append(newcomers[value].pop())
            hands = count + np.arange(len(own[value])) * needed // max(len(own[value]), 1)
            groups[sorted(own[value], key=lambda row: nearness[row])] = hands
            counterfeits += [(group, value) for group in set(range(count, count + needed)) - set(hands.tolist())]
        count += needed
    if len(rows := np.flatnonzero(groups < 0)):
        fresh = _fresh_groups(problem.take(rows), least, random)
        groups[rows] = count + fresh
        for group, held in _short_groups(fresh, column.cells().gather(rows), least):
            others = column.values.filter(~column.values.is_in(held))
            chosen = others.gather(random.choice(len(others), least - len(held), replace=False))
            counterfeits += [(count + group, value) for value in chosen]
    # The numbers must not tell old groups from new.
    numbers = random.permutation(int(groups.max()) + 1)
    return Groups(numbers[groups], [(int(numbers[group]), value) for group, value in counterfeits])


def _fresh_groups(problem: Problem, least: int, random: np.random.Generator) -> Integers:
    values = problem.sensitives[0].column.codes
    classes = mondrian_classes(replace(problem, demands=Demands(k=least, alpha=1 / least)))
    commonest, pairs = np.zeros(classes.max() + 1, np.int64), classes_of([classes, values])
    np.maximum.at(commonest, classes, np.bincount(pairs)[pairs])
    return deal(classes, values, np.maximum(np.bincount(classes) // least, commonest), random)


def _short_groups(groups: Integers, values: pl.Series, least: int) -> list[tuple[int, list[str]]]:
    rows = pl.DataFrame({"group": groups, "value": values}).filter(np.bincount(groups)[groups] < least)
    return [(group, own) for group, own in rows.group_by("group").agg("value").iter_rows()]
