"""Learn a model from a log, a catalogue or both. The file is safe to publish."""

from argparse import ArgumentParser, Namespace
from contextlib import nullcontext

from reticent import api
from reticent.cli import shared
from reticent.cli.spark_log import spark_log_aside
from reticent.progress import Reporter


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", metavar="MODEL", required=True, help="the model file to write")
    parser.add_argument("--epsilon", metavar="E", type=float, help="smaller is more private (default: 1)")
    parser.add_argument("--no-privacy", action="store_true", help="add no noise; the file must not be published")
    parser.add_argument(
        "--model", metavar="NAME", help="default, typical, mf, knn:similarity=pearson, ...; see the manual"
    )
    shared.add_training_options(parser, needs_log=False)
    parser.add_argument("--dataset", metavar="NAME", help="the ledger's name for these readers (default: the log's)")
    shared.add_ledger_options(parser)
    shared.add_engine_options(parser)


def run(options: Namespace) -> None:
    choices = shared.given(
        options, "output", "epsilon", "no_privacy", "model", "dataset", "cap", "ledger", "engine", "master"
    )
    with spark_log_aside() if options.engine == "spark" else nullcontext():
        api.build(options.log or None, **choices, **shared.training_keywords(options))
    Reporter(options.quiet).note(f"Wrote {options.output}.")
