"""Find the fake accounts in a table of ratings, and say why. The result is not private."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from reticent.cli import shared
from reticent.cli.text import print_json, print_paragraphs, print_table
from reticent.errors import needing
from reticent.files import check_outputs
from reticent.progress import Reporter
from reticent.shilling.options import FOLDS_BY, METHODS

if TYPE_CHECKING:
    from reticent.shilling import Detection

_GROUPS_SHOWN, _TARGETS_SHOWN = 20, 3


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("ratings", metavar="RATINGS", nargs="+", help="files, folders or patterns: who rated what")
    parser.add_argument("--labels", metavar="F", help="some or all users, with 1 for fake and 0 for genuine")
    parser.add_argument("--label", metavar="COLUMN", help="the column of labels, if it has no usual name")
    parser.add_argument("--method", metavar="M", help=", ".join(METHODS))
    parser.add_argument("-o", "--output", metavar="OUT.csv", help="write user,score,flagged for every account")
    parser.add_argument("--report", metavar="OUT.html", help="write a page with each group, its targets and why")
    parser.add_argument("--count", metavar="N", type=int, help="how many pca flags (default: as many as the default)")
    parser.add_argument("--blocks", metavar="N", type=int, help="how many fraudar finds (default: 1)")
    parser.add_argument("--folds", choices=FOLDS_BY, help="items keeps those with the same most popular item together")
    parser.add_argument("--seed", metavar="S", type=int, help="deals the folds (default: 0)")
    shared.add_json_option(parser)
    shared.add_quiet_option(parser)
    shared.add_reading_options(parser)


def run(options: Namespace) -> None:
    from reticent.shilling import Detection, detect

    savers = [(options.output, Detection.save), (options.report, Detection.save_report)]
    outputs = [(path, save) for path, save in savers if path is not None]
    check_outputs({"-o": options.output, "--report": options.report}, [options.ratings, options.labels])
    choices = shared.given(options, "labels", "label", "method", "count", "blocks", "folds", "seed", "quiet")
    with needing("toolkits", "Learning from labels"):
        detection = detect(options.ratings, **choices, **shared.reading_keywords(options))
    for path, save in outputs:
        save(detection, path)
        Reporter(options.quiet).note(f"Wrote {path}.")
    if options.json:
        print_json(detection.to_dict())
    else:
        _print(detection)


def _print(detection: Detection) -> None:
    print_paragraphs(detection.summary)
    rows = []
    for number, group in enumerate(detection.groups[:_GROUPS_SHOWN], 1):
        targets = ", ".join(f"{target.direction} {target.item}" for target in group.targets[:_TARGETS_SHOWN])
        more = len(group.targets) - _TARGETS_SHOWN
        rows.append([number, len(group.users), group.kind, (targets or "none") + f" and {more} more" * (more > 0)])
    if rows:
        print()
        print_table(["group", "accounts", "kind", "targets"], rows)
        print()
        print_paragraphs(dict.fromkeys(f"{group.kind}: {group.reason}" for group in detection.groups[:_GROUPS_SHOWN]))
