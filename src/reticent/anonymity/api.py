"""Check a table, or make a release of it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from reticent.anonymity import invariance, methods
from reticent.anonymity.assessment import Assessment, assess
from reticent.anonymity.domains import Domain
from reticent.anonymity.hierarchies import find_hierarchies
from reticent.anonymity.options import Names, Options, understand
from reticent.anonymity.problem import Problem, domain_of, sensitive_of
from reticent.anonymity.release import Release
from reticent.data.notes import Notes
from reticent.data.people import Columns, classes_of, read_columns
from reticent.data.sources import Source
from reticent.errors import OptionError
from reticent.progress import Reporter

_KINDS = {
    "given": "By the hierarchies given",
    "numbers": "As ranges of numbers",
    "dates": "As ranges of dates",
    "codes": "As prefixes of codes",
    "categories": "Exact or *, for want of a hierarchy",
}


def check(table: Source, *, quasi: Names, **keywords: Any) -> Assessment:
    """Measure a table as it stands. The other keywords are the fields of `Demands` and `Options`."""
    options, demands = understand({"quasi": quasi, **keywords})
    if options.method != "local" or options.names("keep") or (options.suppress, options.rounds) != (None, None):
        raise OptionError("A check changes nothing, so it takes no --method, --keep, --suppress or --rounds.")
    notes = Notes()
    columns = _read(table, options, notes, count_blank_rows=True)
    notes.require_all("Any of them could be unique, so the table cannot be checked. Mend or remove them.")
    Reporter(options.quiet).notes(notes.all())
    hierarchies = find_hierarchies(options.hierarchies, [*columns["quasi"], *columns["sensitive"]])
    sensitives = [sensitive_of(column, hierarchies, options) for column in columns["sensitive"]]
    cells, more = [column.codes for column in columns["quasi"]], []
    if options.history is not None:
        earlier, values = invariance.read_history(Path(options.history)), columns["sensitive"][0].cells()
        more.append(invariance.invariance(columns["id"][0].cells(), classes_of(cells), values, earlier))
    return assess(cells, sensitives, demands, more)


def anonymize(table: Source, *, quasi: Names, **keywords: Any) -> Release:
    """A shuffled copy of the named columns that meets the demands, such as `k=10, l=3, sensitive="diagnosis"`.

    The other keywords are the fields of `Demands` and `Options`. Nothing is written until `Release.save`.
    """
    options, demands = understand({"quasi": quasi, **keywords})
    if demands.k is None and not demands.on_values():
        raise OptionError("Say what the release must satisfy, such as -k 10.")
    notes, reporter = Notes(), Reporter(options.quiet)
    columns = _read(table, options, notes, count_blank_rows=False)
    notes.require_all("The release would lack them. Mend or remove them.")
    reporter.notes(notes.all())
    with reporter.working("Anonymising"):
        if options.method == "disassociation":
            return replace(methods.disassociated(columns, demands, options), inputs=(table,))
        hierarchies = find_hierarchies(options.hierarchies, [*columns["quasi"], *columns["sensitive"]])
        domains = [domain_of(column, hierarchies, options) for column in columns["quasi"]]
        sensitives = [sensitive_of(column, hierarchies, options) for column in columns["sensitive"]]
        is_exact = options.method in ("anatomy", "slicing")
        method = methods.invariant if demands.m else methods.grouped if is_exact else methods.generalised
        release = method(Problem(domains, sensitives, demands), columns, options)
    if options.history is not None and not Path(options.history).exists():
        reporter.note(f"{options.history} is a new history: this release is tied to no earlier one.")
    reporter.notes(_remarks(columns, [] if is_exact else domains))
    return replace(release, inputs=(table, options.weights, *hierarchies.values()))


def _read(table: Source, options: Options, notes: Notes, *, count_blank_rows: bool) -> Columns:
    roles = {role: options.names(role) for role in ("quasi", "sensitive", "keep", "id")}
    return read_columns(table, roles, options.dialect, notes, count_blank_rows=count_blank_rows)


def _remarks(columns: Columns, domains: list[Domain]) -> list[str]:
    remarks = []
    for kind, how in _KINDS.items():
        if names := [domain.column.name for domain in domains if domain.kind == kind]:
            remarks.append(f"{how}: {', '.join(names)}.")
    for domain in domains:
        if domain.positions is not None and (odd := domain.column.values.filter(domain.positions > 1).count()):
            remarks.append(f"Values of {domain.column.name} that fit no range, and stay or become *: {odd:,}.")
    if not domains:
        remarks.append("The quasi-identifiers stay exact: only their link to the sensitive column is hidden.")
    if kept := [column.name for column in columns["keep"]]:
        remarks.append(f"Kept unchanged, and covered by no guarantee: {', '.join(kept)}.")
    if dropped := columns.width - sum(len(columns[role]) for role in ("quasi", "sensitive", "keep")):
        remarks.append(f"Other columns, dropped: {dropped}. --keep names any to release as they are.")
    return remarks
