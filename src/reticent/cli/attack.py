"""Add fake accounts to a table of ratings, to test a detector or a recommender."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import fields

from reticent.cli import shared
from reticent.cli.text import print_json, print_paragraphs
from reticent.files import check_output
from reticent.progress import Reporter
from reticent.shilling.options import INTENTS, KINDS, AttackPlan


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("ratings", metavar="RATINGS", nargs="+", help="files, folders or patterns: who rated what")
    parser.add_argument("--kind", metavar="K", required=True, help=", ".join(KINDS))
    parser.add_argument("--target", dest="targets", metavar="ITEM", nargs="+", action="extend", help="what to move")
    parser.add_argument("--intent", metavar="I", help=f"{', '.join(INTENTS)} (default: push)")
    parser.add_argument("-o", "--output", metavar="OUT.csv", required=True, help="the table, with a column `fake`")
    size = parser.add_mutually_exclusive_group()
    size.add_argument("--size", metavar="SHARE", type=_share, help="fakes, of the genuine accounts (default: 5%%)")
    size.add_argument("--accounts", metavar="N", type=int, help="or their number")
    fillers = parser.add_mutually_exclusive_group()
    fillers.add_argument("--filler-size", metavar="SHARE", type=_share, help="fillers, of all items (default: 5%%)")
    fillers.add_argument("--fillers", metavar="N", type=int, help="or their number")
    selected = parser.add_mutually_exclusive_group()
    selected.add_argument("--selected", metavar="ITEM", nargs="+", help="what bandwagon and segment rate highest")
    selected.add_argument("--selected-count", metavar="N", type=int, help="or how many to choose (default: 5)")
    parser.add_argument("--popular", metavar="SHARE", type=_share, help="of items, for aop's fillers (default: 20%%)")
    parser.add_argument("--days", metavar="D", type=float, help="act in the table's last D days (default: 30)")
    parser.add_argument("--seed", metavar="S", type=int, help="the same one gives the same attack (default: 0)")
    disguise = parser.add_argument_group("obfuscation", "Each is off unless given; alone, it takes its usual amount.")
    for name, kind, usual, meaning in (
        ("noise", float, 0.2, "the deviation of noise on each rating but the targets'"),
        ("target-shift", _share, 0.5, "the share of fakes that rate the targets one step short of the end"),
        ("user-shift", float, 0.5, "the deviation of one offset for each fake's other ratings"),
    ):
        disguise.add_argument(f"--{name}", metavar=str(usual), type=kind, nargs="?", const=usual, help=meaning)
    shared.add_json_option(parser)
    shared.add_quiet_option(parser)
    shared.add_reading_options(parser)


def run(options: Namespace) -> None:
    from reticent.shilling import attack

    check_output(options.output, inputs=[options.ratings])
    plan = shared.given(options, *(field.name for field in fields(AttackPlan)))
    attacked = attack(options.ratings, quiet=options.quiet, **plan, **shared.reading_keywords(options))
    attacked.save(options.output)
    figures = attacked.to_dict()
    if options.json:
        print_json(figures)
    else:
        print_paragraphs(["Fake accounts: {fakes:,}, beside {genuine:,}. Cost in ratings: {cost:,}.".format(**figures)])
    Reporter(options.quiet).note(f"Wrote {options.output}.")


def _share(text: str) -> float:
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        raise ArgumentTypeError("write it as 0.05 or 5%") from None
