"""Add fake accounts to a table of ratings, to test a detector or a recommender."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import asdict, fields
from typing import TYPE_CHECKING, Any

from reticent.cli import shared
from reticent.cli.text import print_json, print_paragraphs, print_table
from reticent.errors import DataError
from reticent.files import check_output
from reticent.progress import Reporter
from reticent.shilling.options import INTENTS, KINDS, AttackPlan

if TYPE_CHECKING:
    from reticent.shilling import Attack


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("ratings", metavar="RATINGS", nargs="+", help="files, folders or patterns: who rated what")
    parser.add_argument("--kind", metavar="K", required=True, help=", ".join(KINDS))
    parser.add_argument("--target", dest="targets", metavar="ITEM", nargs="+", action="extend", help="what to move")
    parser.add_argument("--new-targets", action="store_true", default=None, help="they need not be in the table")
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
    measuring = parser.add_argument_group("measuring", "Each model is built with and without the fakes.")
    measuring.add_argument(
        "--model", dest="models", metavar="NAME", nargs="+", action="extend", help="or none (default: default knn)"
    )
    privacy = measuring.add_mutually_exclusive_group()
    privacy.add_argument("--epsilon", metavar="E", type=float, help="for those that can be private (default: 1)")
    privacy.add_argument("--no-privacy", action="store_true", help="add no noise to any")
    measuring.add_argument("-n", type=int, help="the length of each list (default: 20)")
    measuring.add_argument("--draws", metavar="K", type=int, help="of noise, for each private figure (default: 3)")
    shared.add_json_option(parser)
    shared.add_quiet_option(parser)
    shared.add_reading_options(parser)


def run(options: Namespace) -> None:
    from reticent.shilling import attack

    check_output(options.output, inputs=[options.ratings])
    plan = shared.given(options, *(field.name for field in fields(AttackPlan)))
    attacked = attack(options.ratings, quiet=options.quiet, **plan, **shared.reading_keywords(options))
    impacts = _measured(attacked, options)
    attacked.save(options.output)
    figures = attacked.to_dict()
    if options.json:
        print_json(figures | {"results": impacts})
    else:
        print_paragraphs(["Fake accounts: {fakes:,}, beside {genuine:,}. Cost in ratings: {cost:,}.".format(**figures)])
        if impacts:
            print()
            print_table(["model", "ε", "hit ratio", "prediction shift", "recall", "rmse"], list(map(_row, impacts)))
    Reporter(options.quiet).note(f"Wrote {options.output}.")


def _measured(attacked: Attack, options: Namespace) -> list[dict[str, Any]]:
    if options.models == ["none"]:
        return []
    choices = shared.given(options, "epsilon", "n", "draws", "quiet")
    if options.no_privacy:
        choices["epsilon"] = None
    try:
        return list(map(asdict, attacked.measure(*options.models or (), **choices)))
    except DataError as error:
        if options.models:
            raise
        Reporter(options.quiet).note(f"The attack's effect was not measured. {error}")
        return []


def _row(impact: dict[str, Any]) -> list[str | None]:
    def change(name: str) -> str | None:
        return (
            None
            if impact[f"{name}_before"] is None
            else f"{impact[f'{name}_before']:.3f} → {impact[f'{name}_after']:.3f}"
        )

    shift = None if impact["prediction_shift"] is None else f"{impact['prediction_shift']:+.3f}"
    epsilon = "no privacy" if impact["epsilon"] is None else f"{impact['epsilon']:g}"
    return [impact["model"], epsilon, change("hit_ratio"), shift, change("recall"), change("rmse")]


def _share(text: str) -> float:
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        raise ArgumentTypeError("write it as 0.05 or 5%") from None
