"""Each method, from a problem to a release that has been shuffled and checked again."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from reticent.anonymity import invariance
from reticent.anonymity.assessment import Assessment, assess
from reticent.anonymity.demands import Demands
from reticent.anonymity.disassociation import disassociate, least_support
from reticent.anonymity.full_domain import samarati
from reticent.anonymity.greedy import bottom_up, top_down
from reticent.anonymity.grouping import anatomy_groups, slices, with_share_bound
from reticent.anonymity.measures import Verdict
from reticent.anonymity.mondrian import mondrian_classes
from reticent.anonymity.options import Options
from reticent.anonymity.problem import Problem
from reticent.anonymity.recoding import Recoding, best_classes, from_classes
from reticent.anonymity.release import Release
from reticent.data.ids import factorize
from reticent.data.people import Columns, Integers
from reticent.errors import DataError, OptionError

_GROUP = "group"
_USUAL_SUPPRESSION = 0.05
_USUAL_KNOWN = 2


def generalised(problem: Problem, columns: Columns, options: Options) -> Release:
    problem.require_possible()
    recoding = _recode(problem, options)
    others = [column.take(recoding.rows).cells() for column in (*columns["sensitive"], *columns["keep"])]
    table = _shuffled([*recoding.cells, *others])
    return Release(
        table=columns.named(table),
        method=options.method,
        assessment=_checked_again(table, [column.key for column in columns["quasi"]], problem),
        penalties=recoding.penalties,
        figures={"suppressed": problem.rows - len(table)},
    )


def _recode(problem: Problem, options: Options) -> Recoding:
    if options.method == "local":
        from reticent.anonymity.local.search import local_classes  # only this method needs Numba

        return from_classes(problem.domains, best_classes(problem, lambda part: local_classes(part, options.rounds)))
    if options.method == "mondrian":
        return from_classes(problem.domains, best_classes(problem, mondrian_classes))
    budget = int(problem.rows * (_USUAL_SUPPRESSION if options.suppress is None else options.suppress))
    return {"samarati": samarati, "top-down": top_down, "bottom-up": bottom_up}[options.method](problem, budget)


def grouped(problem: Problem, columns: Columns, options: Options) -> Release:
    """Anatomy or slicing."""
    problem, random = with_share_bound(problem, options.method), np.random.default_rng()
    problem.require_possible()
    if options.method == "slicing":
        groups, chosen = slices(problem, columns["keep"], random)
    else:
        groups, chosen = anatomy_groups(problem, random), [*columns["quasi"], *columns["sensitive"], *columns["keep"]]
    table = _shuffled([column.cells() for column in chosen], groups)
    assessment, companions = _checked_again(table, [_GROUP], problem), {}
    if options.method == "anatomy":
        sensitive = columns["sensitive"][0].key
        companions["sensitive"] = columns.named(table.group_by(_GROUP, sensitive).len("count").sort(pl.all()))
        table = table.drop(sensitive)
    return Release(table=columns.named(table), method=options.method, assessment=assessment, companions=companions)


def invariant(problem: Problem, columns: Columns, options: Options) -> Release:
    demands, path, (people,) = problem.demands, Path(options.history or ""), columns["id"]
    if options.method != "local" or set(demands.on_values()) - {"-l", "-p", "-m"} or demands.c is not None:
        raise OptionError("-m makes its own groups: it takes no --method, and no other demand than -k, -l and -p.")
    replace(problem, demands=Demands(k=demands.k, l=demands.least_rows)).require_possible()
    earlier = invariance.read_history(path) if path.exists() else {}
    groups = invariance.invariant_groups(problem, people, earlier, np.random.default_rng())
    recoding = from_classes(problem.domains, groups.of_rows)

    made_up = np.array([group for group, _ in groups.counterfeits], np.int64)
    numbers = np.append(groups.of_rows, made_up)
    rows = np.append(recoding.rows, np.unique(groups.of_rows, return_index=True)[1][made_up])
    values = columns["sensitive"][0].cells()
    values = values.append(pl.Series([value for _, value in groups.counterfeits], dtype=pl.String))
    ids, *kept = (column.cells().extend_constant(None, len(made_up)) for column in (people, *columns["keep"]))
    table = _shuffled([*(cells.gather(rows) for cells in recoding.cells), values, *kept], numbers)
    counterfeits = pl.Series(_GROUP, made_up + 1).value_counts().sort(_GROUP)
    return Release(
        table=columns.named(table),
        method="m-invariance",
        assessment=_checked_again(table, [_GROUP], problem, [invariance.invariance(ids, numbers, values, earlier)]),
        penalties=recoding.penalties,
        figures={"counterfeits": len(made_up)},
        companions={"counterfeits": columns.named(counterfeits)},
        history=(path, invariance.history_table(earlier | invariance.signatures_of(ids, numbers, values))),
    )


def disassociated(columns: Columns, demands: Demands, options: Options) -> Release:
    if len(columns["quasi"]) > 1 or columns["sensitive"] or columns["keep"] or options.hierarchies or not demands.k:
        raise OptionError("Disassociation takes -k, one --quasi column of items, and --id or --known.")
    known, people = options.known or _USUAL_KNOWN, next(iter(columns["id"]), None)
    table = disassociate(columns["quasi"][0], people, demands.k, known, np.random.default_rng())
    if (least_support(table, known) or demands.k) < demands.k:
        raise _failed("k")
    figures = {"clusters": table["cluster"].n_unique(), "linked_items": table["chunk"].count()}
    figures["unlinked_items"] = table["chunk"].null_count()
    return Release(table=table, method=options.method, assessment=None, figures=figures)


def _shuffled(cells: Sequence[pl.Series], groups: Integers | None = None) -> pl.DataFrame:
    """The columns stand as they did in the input, after any groups."""
    first = [] if groups is None else [pl.Series(_GROUP, groups + 1)]
    table = pl.DataFrame([*first, *sorted(cells, key=lambda series: int(series.name))])
    return table[np.random.default_rng().permutation(len(table))]


def _checked_again(
    table: pl.DataFrame, keys: Sequence[str], problem: Problem, more: Sequence[Verdict] = ()
) -> Assessment:
    """From the text that is released, with nothing taken on trust from the search."""
    sensitives = [sensitive.holding(table[sensitive.column.key]) for sensitive in problem.sensitives]
    assessment = assess([factorize(table[key])[1] for key in keys], sensitives, problem.demands, more)
    for outcome in assessment.demands:
        if not outcome.holds:
            raise _failed(outcome.model)
    return assessment


def _failed(model: str) -> DataError:
    return DataError(f"The result failed its last check, of {model}, so nothing is released. Try another --method.")
