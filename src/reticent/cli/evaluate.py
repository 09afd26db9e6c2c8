"""Measure what each ε costs in accuracy on a log. Spends no budget; the figures are not private."""

from argparse import ArgumentParser, Namespace
from typing import Any

from reticent import api
from reticent.cli import shared
from reticent.cli.text import print_json, print_paragraphs, print_table
from reticent.evaluation.glossary import METRICS
from reticent.evaluation.results import NOT_PRIVATE, Evaluation, Result
from reticent.files import check_output
from reticent.progress import Reporter


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        dest="models",
        metavar="NAME",
        nargs="+",
        action="extend",
        help="default: default and popularity, or in a replay trending",
    )
    parser.add_argument(
        "--epsilon",
        metavar="E",
        nargs="+",
        action="extend",
        type=float,
        help="default: 0.5 1 2 4 8, or in a replay 1, and no privacy",
    )
    parser.add_argument("--no-privacy", action="store_true", help="measure without noise too")
    parser.add_argument(
        "--split", choices=("readers", "rows", "time"), help="what to hold out (default: readers, or with --folds rows)"
    )
    parser.add_argument("--folds", metavar="K", type=int, help="test on each of K parts of the log in its turn")
    several: dict[str, Any] = {"nargs": "+", "action": "extend"}
    parser.add_argument(
        "--obfuscate",
        metavar="POLICY",
        **several,
        help="all, or any of positive, negative, neutral, uniform, bell-curve, distribution",
    )
    parser.add_argument(
        "--rate",
        dest="rates",
        metavar="Q",
        type=float,
        **several,
        help="the shares of ratings to replace (default: 0.1 0.3 0.5 0.7 0.9)",
    )
    parser.add_argument("--replay", metavar="1h", help="go through the log in time order, publishing this often")
    parser.add_argument("--periods", metavar=("FIRST", "LAST"), nargs=2, type=int, help="of a replay, those to score")
    parser.add_argument("--sharers", metavar="N", type=int, help="in a replay, only N readers a day share, with caps")
    parser.add_argument("-n", type=int, help="the length of each list (default: 20, or in a replay 10)")
    parser.add_argument(
        "--draws", metavar="K", type=int, help="of noise, for each private figure (default: 3, or in a replay 1)"
    )
    parser.add_argument("--seed", metavar="S", type=int, help="chooses the split, never the noise (default: 0)")
    parser.add_argument("--report", metavar="OUT.html", help="write a page with the privacy-accuracy curve")
    shared.add_json_option(parser)
    shared.add_training_options(parser)


def run(options: Namespace) -> None:
    if options.report is not None:
        check_output(options.report, inputs=[options.log, options.catalog, options.graph])
    choices = shared.given(
        options, "models", "split", "folds", "obfuscate", "rates", "replay", "periods", "sharers", "n", "draws", "seed"
    )
    if options.epsilon or options.no_privacy:
        choices["epsilons"] = (options.epsilon or []) + [None] * options.no_privacy
    evaluation = api.evaluate(options.log, **choices, **shared.training_keywords(options))
    if options.json:
        print_json(evaluation.to_dict())
    else:
        _print(evaluation)
    if options.report is not None:
        evaluation.save_report(options.report)
        Reporter(options.quiet).note(f"Wrote {options.report}.")


def _print(evaluation: Evaluation) -> None:
    print_paragraphs([NOT_PRIVATE, f"{evaluation.method} The interval is at 95%; --json has one for each figure."])
    for topic in dict.fromkeys(METRICS[name].topic for name in evaluation.metrics):
        first, *others = (name for name in evaluation.metrics if METRICS[name].topic == topic)
        rows = [_row(result, first, others) for result in evaluation.results if first in result.metrics]
        print()
        print_table(["model", "ε", first, "interval", *others], rows)


def _row(result: Result, first: str, others: list[str]) -> list[str]:
    value, low, high = result.metrics[first]
    rest = (f"{result.metrics[name].value:.3f}" if name in result.metrics else "–" for name in others)
    return [result.model, result.epsilon_label, f"{value:.3f}", f"{low:.3f}–{high:.3f}", *rest]
