"""From files to scores, in one call."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real

from reticent.data import names
from reticent.data.graph import read_graph
from reticent.data.notes import Notes
from reticent.data.sources import Source
from reticent.data.table import Dialect
from reticent.errors import OptionError
from reticent.exposure.methods import method_called, usual_method
from reticent.exposure.network import network_of
from reticent.exposure.profiles import Profiles, read_profiles
from reticent.exposure.result import Exposure
from reticent.exposure.scoring import Inputs
from reticent.files import files_of
from reticent.progress import Reporter


def score_profiles(
    profiles: Source,
    *,
    graph: Source | None = None,
    method: str | None = None,
    sensitivity: Mapping[str, float] | None = None,
    dimension: Mapping[str, str] | None = None,
    ease: Mapping[str, float] | None = None,
    threshold: float | None = None,
    user: str | int | None = None,
    levels: Sequence[str] | None = None,
    values: bool = False,
    separator: str | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
    quiet: bool = False,
) -> Exposure:
    """Score each profile, and find the change that lowers its score most.

    `profiles` has a row for each person and a column for each attribute; several files are several networks. `graph`
    has a row for each friendship. `sensitivity`, `dimension` and `ease` go by the attributes' names.
    """
    if method is not None:
        method_called(method)
    _check_numbers("--sensitivity", sensitivity, 0, 1e9)
    _check_numbers("--ease", ease, 1, 3)
    if threshold is not None and not (isinstance(threshold, Real) and math.isfinite(threshold)):
        raise OptionError("--threshold must be a number.")

    notes, reporter, user = Notes(), Reporter(quiet), None if user is None else str(user)
    dialect = Dialect(separator=separator, header=header, encoding=encoding, named=())
    table = read_profiles(profiles, dialect, notes, user=user, levels=levels, values=values)
    links = None if graph is None else read_graph(graph, encoding=encoding)
    inputs = Inputs(
        table,
        None if links is None else network_of(table, links, notes),
        _by_place(table, "--sensitivity", sensitivity),
        _by_place(table, "--dimension", dimension),
        _by_place(table, "--ease", ease),
    )
    name, chosen = method_called(method or usual_method(inputs))
    for option, choice in {"sensitivity": sensitivity, "dimension": dimension, "ease": ease}.items():
        if choice and option not in chosen.options:
            raise OptionError(f"The method {name} has no use for --{option}.")
    if links is not None and "graph" not in chosen.options:
        notes.say(f"The graph has no bearing on {name}. Only the report uses it.")
    with reporter.working("Scoring"):
        scored = chosen.score(inputs)
    if len(table.ids) > 1 and scored.scores.min() == scored.scores.max():
        notes.say(f"Every profile has the same score, so {name} tells nothing apart here. That is no sign of safety.")
    remarks = (*notes.all(), *(links.notes if links else ()))
    reporter.notes(remarks)
    threshold = chosen.threshold if threshold is None else threshold
    return Exposure(name, inputs, scored, threshold, remarks, files_of(profiles) | files_of(graph))


def _check_numbers(option: str, choices: Mapping[str, float] | None, low: float, high: float) -> None:
    if not all(isinstance(number, Real) and low <= number <= high for number in (choices or {}).values()):
        raise OptionError(f"Each {option} must be a number from {low:,.0f} to {high:,.0f}.")


def _by_place[Choice](profiles: Profiles, option: str, choices: Mapping[str, Choice] | None) -> dict[int, Choice]:
    labels, placed = [attribute.name for attribute in profiles.attributes], {}
    for name, choice in (choices or {}).items():
        alike = [place for place, label in enumerate(labels) if names.plain(label) == names.plain(str(name))]
        if name not in labels and len(alike) != 1:
            raise OptionError(f"{option} names {name}, which is none of the table's {len(labels):,} attributes.")
        placed[labels.index(name) if name in labels else alike[0]] = choice
    return placed
