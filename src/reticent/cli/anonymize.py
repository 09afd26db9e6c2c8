"""Make a table safe to hand over, by k-anonymity and its relatives, or check whether it is."""

import csv
import sys
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from reticent.cli import shared
from reticent.cli.text import print_json, print_paragraphs, print_table
from reticent.errors import OptionError
from reticent.files import check_output
from reticent.progress import Reporter

if TYPE_CHECKING:
    from reticent.anonymity.assessment import Affected, Assessment

_OF_THE_COMMAND = ("run", "parser", "table", "output", "check", "json")
_DEMAND_FAILED = 1


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "table", metavar="TABLE", nargs="+", help="files, folders or patterns, with a row for each person"
    )
    for name, meaning in (
        ("--quasi", "the columns by which someone could be recognised"),
        ("--sensitive", "the columns that must not be learned"),
        ("--keep", "other columns to release unchanged; the rest are dropped"),
    ):
        parser.add_argument(name, metavar="A,B", type=_names, action="extend", required=name == "--quasi", help=meaning)
    parser.add_argument("--hierarchies", metavar="DIR", help="in ARX's format, each file named after its column")
    parser.add_argument("-o", "--output", metavar="OUT.csv", help="where to write the release")
    parser.add_argument("--check", action="store_true", help="only measure the table; exits 1 if a demand fails")
    shared.add_json_option(parser)
    shared.add_quiet_option(parser)

    group = parser.add_argument_group("demands", "On every class of rows that share their quasi-identifiers.")
    group.add_argument("-k", type=int, help="at least K rows")
    group.add_argument("-l", type=int, help="at least L different sensitive values")
    group.add_argument("--diversity", metavar="KIND", help="for -l: distinct (the default), entropy or recursive")
    group.add_argument("-c", type=float, help="recursive (c,l)-diversity")
    group.add_argument("-p", type=int, help="p-sensitivity")
    group.add_argument("-t", type=float, help="sensitive values within T of the table's")
    group.add_argument("-n", type=int, help="(n,t)-closeness: or of a natural superset of at least N rows")
    group.add_argument("--distance", metavar="KIND", help="for -t: equal, or ordered (the default for quantities)")
    group.add_argument("--alpha", metavar="A", type=float, help="(α,k): no sensitive value has a greater share")
    group.add_argument("--min-weight", metavar="A", type=float, help="(L,α): the least sum of the rows' --weights")
    group.add_argument("--weights", metavar="FILE", help="rows of a sensitive value and its weight")
    group.add_argument("-m", type=int, help="m-invariance across releases, with --id and --history")
    group.add_argument("--id", metavar="COLUMN", help="the person, for -m and disassociation")
    group.add_argument("--history", metavar="FILE", help="a private file that -m keeps from release to release")

    group = parser.add_argument_group("method")
    group.add_argument(
        "--method",
        metavar="NAME",
        help="local (the default), mondrian, samarati, top-down, bottom-up, anatomy, slicing or disassociation",
    )
    group.add_argument(
        "--suppress", metavar="SHARE", type=float, help="of rows that samarati, top-down and bottom-up may drop (0.05)"
    )
    group.add_argument("--rounds", metavar="N", type=int, help="of refining a local recoding (default: while it pays)")
    group.add_argument("--known", metavar="M", type=int, help="in disassociation, items that someone may know (2)")

    group = parser.add_argument_group("reading the table", "A column is a name, or a position from 1.")
    group.add_argument("--time-format", metavar="FORMAT", help="a strftime pattern, for dates that are unclear")
    shared.add_dialect_options(group, "")


def run(options: Namespace) -> None:
    if options.check == (options.output is not None):
        raise OptionError("Give either -o OUT.csv, to write a release, or --check, to measure the table as it is.")
    from reticent import anonymity

    keywords = shared.given(options, *(name for name in vars(options) if name not in _OF_THE_COMMAND))
    if options.check:
        assessment = anonymity.check(options.table, **keywords)
        if options.json:
            print_json(assessment.to_dict())
        else:
            _print(assessment)
        if assessment.holds is False:
            sys.stdout.flush()
            raise SystemExit(_DEMAND_FAILED)
        return

    check_output(options.output, inputs=[options.table, options.weights, options.history])
    release = anonymity.anonymize(options.table, **keywords)
    files = release.save(options.output)
    if options.json:
        print_json(release.to_dict())
    else:
        figures = [f"{name.replace('_', ' ').capitalize()}: {count:,}." for name, count in release.figures.items()]
        penalty = [] if release.penalty is None else [f"Normalised certainty penalty: {release.penalty:.4f}."]
        print_paragraphs([" ".join([f"Method: {release.method}.", *penalty, *figures])])
        if release.assessment:
            _print(release.assessment)
    Reporter(options.quiet).note(f"Wrote {' and '.join(map(str, files))}.")


def _names(text: str) -> list[str]:
    """A name with a comma in it goes in double quotes."""
    return [name for row in csv.reader(text.splitlines(), skipinitialspace=True) for name in row if name.strip()]


def _print(found: Assessment) -> None:
    print(f"{found.rows:,} rows in {found.classes:,} classes. k = {found.k:,}. Unique rows: {found.unique_rows:,}.")
    for each in found.sensitive:
        print()
        figures = f"l = {each.l:,}, entropy l = {each.entropy_l:.3f}, α = {each.alpha:.3f}, t = {each.t:.3f}"
        print_paragraphs([f"{each.column}: {figures} by the {each.distance} distance."])
        attacks = {"homogeneity": each.homogeneity, "skewness": each.skewness, "similarity": each.similarity}
        print_table(["attack", "open to it"], [(name, _affected(open_)) for name, open_ in attacks.items()])
    if found.demands:
        print()
        rows = [
            (
                each.model,
                each.column,
                f"{each.demanded:g}",
                "infinite" if each.measured is None else f"{each.measured:g}",
                "holds" if each.holds else f"FAILS in {_affected(each.failing)}",
            )
            for each in found.demands
        ]
        print_table(["demand", "column", "limit", "worst", "result"], rows)


def _affected(affected: Affected | None) -> str:
    if affected is None:
        return "not checked: it needs a hierarchy of this column"
    if not affected.classes:
        return "no class"
    classes = "1 class" if affected.classes == 1 else f"{affected.classes:,} classes"
    return f"{classes}, {affected.rows:,} of the rows, such as row {affected.first_rows[0]:,}"
