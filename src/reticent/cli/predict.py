"""Predict the rating that each reader would give each of some items."""

from argparse import ArgumentParser, Namespace

from reticent import api
from reticent.cli import shared
from reticent.data.output import write_csv
from reticent.files import check_output


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL")
    files = {"metavar": "FILE", "nargs": "+", "action": "extend", "required": True}
    parser.add_argument("--histories", **files, help="what the readers have rated so far, read as by build")  # type: ignore[arg-type]
    parser.add_argument("--pairs", **files, help="a row for each user and item to predict")  # type: ignore[arg-type]
    parser.add_argument("-o", "--output", metavar="OUT.csv", help="columns: user, item, prediction")
    shared.add_quiet_option(parser)
    shared.add_reading_options(parser)


def run(options: Namespace) -> None:
    if options.output is not None:
        check_output(options.output, inputs=[options.model, options.histories, options.pairs])
    reading = shared.reading_keywords(options)
    table = api.load(options.model).predict_all(options.histories, options.pairs, quiet=options.quiet, **reading)
    with shared.opened(options.output) as out:
        write_csv([table], out)
