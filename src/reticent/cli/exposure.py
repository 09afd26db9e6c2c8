"""Score how exposed each profile of a social network is, and find the change that lowers it most."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from reticent.cli import shared
from reticent.cli.text import print_json, print_paragraphs
from reticent.data.output import write_csv
from reticent.errors import OptionError
from reticent.files import check_outputs, replacing
from reticent.progress import Reporter

_BY_ATTRIBUTE = ("sensitivity", "dimension", "ease")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "profiles", metavar="PROFILES", nargs="+", help="a row for each person; several files are several networks"
    )
    parser.add_argument("--graph", metavar="FILE", help="a row for each friendship: two ids, and perhaps a weight")
    parser.add_argument(
        "--method",
        metavar="M",
        help="pidx (the default), pscore (that with a graph), aghasian (that for several networks), renner, "
        "maximilien, quotient, functionality, irt, irt-binary, privometer or privaware",
    )
    parser.add_argument("-o", "--output", metavar="OUT.csv", help="columns: user, score")
    parser.add_argument("--changes", metavar="OUT.csv", help="what each person should hide, and the score after it")
    parser.add_argument("--report", metavar="OUT.html", help="write a page of who can see what, with settings")
    parser.add_argument("--person", metavar="ID", help="add this one profile to the report")
    parser.add_argument("--threshold", metavar="T", type=float, help="add a column alert, true from this score on")
    for option, metavar, kind, meaning in (
        ("--sensitivity", "ATTRIBUTE=W", _number, "how much an attribute weighs"),
        ("--dimension", "ATTRIBUTE=NAME", _pair, "for pscore, the group of an attribute"),
        ("--ease", "ATTRIBUTE=E", _number, "for aghasian, how easy it is to extract, from 1 to 3 (default: 2)"),
    ):
        parser.add_argument(option, metavar=metavar, type=kind, action="append", help=f"{meaning}; may be repeated")
    shared.add_json_option(parser)
    shared.add_quiet_option(parser)
    group = parser.add_argument_group("reading the profiles")
    group.add_argument("--user", metavar="COLUMN", help="of the ids: a name, a position from 1, or none")
    group.add_argument(
        "--levels", metavar="A,B,C", type=lambda text: text.split(","), help="the table's words, from hidden to public"
    )
    group.add_argument("--values", action="store_true", help="every filled cell is a disclosed value, even a 0")
    shared.add_dialect_options(group, "")


def run(options: Namespace) -> None:
    from reticent.exposure import score_profiles

    paths = {"-o": options.output, "--changes": options.changes, "--report": options.report}
    outputs = check_outputs(paths, [options.profiles, options.graph])
    if options.person is not None and options.report is None:
        raise OptionError("--person goes only with --report.")
    reading = ("user", "levels", "values", "separator", "header", "encoding")
    choices = shared.given(options, "graph", "method", "threshold", "quiet", *reading)
    choices |= {name: dict(pairs) for name, pairs in shared.given(options, *_BY_ATTRIBUTE).items()}
    exposure = score_profiles(options.profiles, **choices)

    if options.report is not None:
        exposure.save_report(options.report, person=options.person)
    if options.changes is not None:
        exposure.save_changes(options.changes)
    scores = exposure.scores if options.threshold is None else exposure.scores.with_columns(alert=exposure.alerts)
    if options.output is not None:
        with replacing(options.output, private=True) as out:
            write_csv([scores], out)
    if options.json:
        print_json(exposure.to_dict())
    elif outputs:
        print_paragraphs(exposure.summary())
    else:
        write_csv([scores], sys.stdout.buffer)
    Reporter(options.quiet).notes(f"Wrote {path}." for path in outputs)


def _pair(text: str) -> tuple[str, str]:
    attribute, _, choice = text.rpartition("=")
    if not attribute or not choice:
        raise ArgumentTypeError("write the attribute, then =, then its value")
    return attribute, choice


def _number(text: str) -> tuple[str, float]:
    attribute, choice = _pair(text)
    try:
        return attribute, float(choice)
    except ValueError:
        raise ArgumentTypeError("write it as ATTRIBUTE=NUMBER, such as phone=3") from None
