"""Show what the builds from each data set have spent in total, or cap it."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from reticent.cli import shared
from reticent.cli.text import print_json, print_paragraphs
from reticent.errors import OptionError
from reticent.privacy.ledger import Ledger


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", metavar="DATASET", nargs="?", help="default: all")
    shared.add_ledger_options(parser)
    shared.add_json_option(parser)


def run(options: Namespace) -> None:
    ledger = Ledger(options.ledger)
    if options.cap is not None:
        if options.dataset is None:
            raise OptionError("--cap needs the name of a data set.")
        ledger.set_cap(options.dataset, options.cap)
    totals = [ledger.spending(name) for name in ([options.dataset] if options.dataset else ledger.datasets())]
    if options.json:
        print_json({"datasets": [asdict(total) for total in totals]})
    else:
        print_paragraphs([total.in_words() for total in totals] or ["Nothing has been built yet."])
