"""Run an encrypted or peer-to-peer recommender among the readers of a log. The report is not private."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from reticent.cli import shared
from reticent.cli.text import print_json, print_paragraphs, print_table
from reticent.errors import needing
from reticent.protocols.options import NAMES, PROTOCOLS

if TYPE_CHECKING:
    from reticent.protocols import Report


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("protocol", metavar="PROTOCOL", help=", ".join(PROTOCOLS))
    parser.add_argument("ratings", metavar="RATINGS", nargs="+", help="files, folders or patterns: who rated what")
    parser.add_argument("--readers", metavar="N", type=int, help="how many take part (default: what suits it)")
    parser.add_argument("--items", metavar="N", type=int, help="how many of the most rated (default: what suits it)")
    parser.add_argument("--seed", metavar="S", type=int, help="chooses readers and hidden ratings (default: 0)")
    parser.add_argument("--processes", action="store_true", help="run parties in separate processes, over loopback")
    shared.add_json_option(parser)
    shared.add_quiet_option(parser)

    add = parser.add_argument_group("for some protocols").add_argument
    add("--queries", metavar="N", type=int, help="badsha, erkin, berkovsky, lathia: how many readers ask")
    add("--threshold", metavar="T", type=float, help="erkin: the cosine that makes a neighbour (default: 0.1)")
    add("--obfuscate", metavar="POLICY", help="berkovsky: what replaces a rating (default: uniform)")
    add("--rate", metavar="Q", type=float, help="berkovsky: the share of ratings replaced (default: 0.3)")
    add("--super-peers", metavar="N", type=int, help="berkovsky: 0 has readers ask each other (default: 8)")
    add("--asked", metavar="SHARE", type=float, help="berkovsky: the share of peers who get a query (default: 1)")
    add("--contacts", metavar="N", type=int, help="shokri: how many peers each reader meets (default: 5)")
    add("--give", metavar="WHICH", help="shokri: rarest or random ratings (default: rarest)")
    add("--rank", metavar="K", type=int, help="shared-mf, canny's svd: how many factors (default: 8, 3)")
    add("--rounds", metavar="N", type=int, help="shared-mf, canny's svd: how many steps (default: 16, 3)")

    add = parser.add_argument_group("for canny").add_argument
    add("-o", "--output", metavar="MODEL", help="write the model, and charge the ledger for it")
    add("--model", metavar="NAME", help="default, popularity or svd")
    shared.add_catalog_option(add)
    add("--epsilon", metavar="E", type=float, help="smaller is more private (default: 1)")
    add("--delta", metavar="D", type=float, help="the chance that ε does not hold (default: 1e-6)")
    add("--no-privacy", action="store_true", help="add no noise; the file must not be published")
    add("--trustees", metavar="N", type=int, help="how many share the key (default: 4)")
    add("--quorum", metavar="N", type=int, help="how many of them can decrypt (default: 3 of 4)")
    add("--absent", metavar="N", type=int, help="how many of them leave once the key is made (default: 0)")
    add("--dataset", metavar="NAME", help="the ledger's name for these readers (default: the log's)")
    shared.add_ledger_options(parser)
    shared.add_reading_options(parser)
    shared.add_catalog_options(parser)


def run(options: Namespace) -> None:
    from reticent.protocols import simulate

    keywords = shared.given(options, *NAMES) | shared.reading_keywords(options)
    with needing("protocols", "This protocol"):
        report = simulate(options.protocol, options.ratings, **keywords)
    if options.json:
        print_json(report.to_dict())
    else:
        _print(report)


def _print(report: Report) -> None:
    sizes = ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in report.data.items())
    print_paragraphs([f"{report.protocol}: {sizes}, in {report.run.seconds:.1f} s.", *report.notes])
    if not (roles := report.roles):
        return
    figures = {**report.accuracy, **report.privacy, **{f"{name} (s)": time for name, time in report.timings.items()}}
    print()
    print_table(["measure", "value"], [[name.replace("_", " "), f"{value:.4g}"] for name, value in figures.items()])
    print()
    print_table(
        ["party", "how many", "bytes sent by each", "bytes received", "processor (s)"],
        [
            [r.role, r.parties, f"{r.bytes_sent:,}", f"{r.bytes_received:,}", f"{r.processor_seconds:.3f}"]
            for r in roles
        ],
    )
    print()
    print_paragraphs(f"What {'each' if r.parties > 1 else 'the'} {r.role} learned: {r.learned}" for r in roles)
