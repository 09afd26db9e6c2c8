"""What several commands have in common."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import fields
from pathlib import Path
from typing import Any, BinaryIO, get_args

from reticent.data.options import CATALOG_ROLES, CatalogOptions, Layout, ReadOptions
from reticent.files import replacing


def add_reading_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading the log", "A column is a name, a position from 1, or none.")
    group.add_argument("--user", metavar="COLUMN", help="the person, who is the unit of privacy")
    group.add_argument("--item", metavar="COLUMN", help="what was read, rated or bought")
    group.add_argument("--rating", metavar="COLUMN", help="a low one is never a like")
    group.add_argument(
        "--rating-scale", metavar=("LOW", "HIGH"), nargs=2, type=float, help="above its middle, a rating is a like"
    )
    group.add_argument("--time", metavar="COLUMN", help="when it happened")
    group.add_argument("--event", metavar="COLUMN", help="view, purchase, dislike, ...")
    group.add_argument(
        "--event-weight",
        dest="event_weights",
        metavar="TYPE=W",
        type=_event_weight,
        action="append",
        help="how much an event counts; below 0 it is a dislike",
    )
    group.add_argument("--time-format", metavar="FORMAT", help="a strftime pattern, or s, ms, us, ns or excel")
    group.add_argument("--layout", choices=get_args(Layout), help="if not one row for each event")
    group.add_argument("--missing", metavar="VALUE", help="in the wide layout, what stands for not rated")
    group.add_argument("--skip-columns", metavar="N", type=int, help="in the wide layout, leading columns to pass over")
    add_dialect_options(group, "")


def add_training_options(parser: ArgumentParser, *, needs_log: bool = True) -> None:
    """The log, the catalogue, and how to understand them."""
    parser.add_argument(
        "log", metavar="LOG", nargs="+" if needs_log else "*", help="files, folders or patterns: who read what"
    )
    add_catalog_option(parser.add_argument)
    parser.add_argument("--delta", metavar="D", type=float, help="the chance that ε does not hold (default: 1e-6)")
    parser.add_argument(
        "--channel", choices=("direct", "split"), help="split learns only what two servers could (default: direct)"
    )
    parser.add_argument("--graph", metavar="FILE", type=_file, help="for --model trust, who trusts whom")
    add_embeddings_option(parser)
    add_quiet_option(parser)
    add_reading_options(parser)
    add_catalog_options(parser)


def add_catalog_option(add: Callable[..., object]) -> None:
    add(
        "--catalog",
        metavar="FILE",
        type=_file,
        action="append",
        help="the public list of items: a table or a feed; repeat it for several",
    )


def add_catalog_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading the catalogue", "All that is read is published, the text in outline.")
    for role, meaning in CATALOG_ROLES.items():
        group.add_argument(f"--catalog-{role}", metavar="COLUMN", help=meaning)
    group.add_argument("--catalog-time-format", metavar="FORMAT", help="a strftime pattern, or s, ms, us, ns or excel")
    group.add_argument("--catalog-decimal", metavar="MARK", help="a point or a comma, for prices such as 1,299")
    add_dialect_options(group, "catalog-")


def add_engine_options(parser: ArgumentParser) -> None:
    parser.add_argument("--engine", choices=("local", "spark"), help="where the log is read (default: local)")
    parser.add_argument("--master", metavar="URL", help="Spark's, such as yarn (default: its own configuration)")


def add_embeddings_option(parser: ArgumentParser) -> None:
    parser.add_argument("--embeddings", metavar="NAME", help="a sentence model or its folder, in place of TF-IDF")


def add_quiet_option(parser: ArgumentParser) -> None:
    parser.add_argument("-q", "--quiet", action="store_true", help="print no notes or progress")


def add_json_option(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def add_ledger_options(parser: ArgumentParser) -> None:
    parser.add_argument("--cap", metavar="E", type=float, help="from now on, stop at this total ε; inf lifts the cap")
    parser.add_argument("--ledger", metavar="FILE", help="default: $RETICENT_LEDGER, or in your data folder")


def reading_keywords(options: Namespace) -> dict[str, Any]:
    names = [field.name for field in fields(ReadOptions)] + [
        f"catalog_{field.name}" for field in fields(CatalogOptions)
    ]
    keywords = given(options, *names, "rating_scale")
    if "event_weights" in keywords:
        keywords["event_weights"] = dict(keywords["event_weights"])
    return keywords


def training_keywords(options: Namespace) -> dict[str, Any]:
    return given(options, "catalog", "channel", "delta", "embeddings", "graph", "quiet") | reading_keywords(options)


def given(options: Namespace, *names: str) -> dict[str, Any]:
    """Those of these options that were given, so that each default stands only in the Python API."""
    return {name: value for name in names if (value := getattr(options, name, None)) is not None}


def opened(path: str | None) -> AbstractContextManager[BinaryIO]:
    """An output file, or else standard output."""
    return nullcontext(sys.stdout.buffer) if path is None else replacing(path)


def add_dialect_options(group: Any, prefix: str) -> None:
    group.add_argument(f"--{prefix}separator", metavar="TEXT", help="between cells, if not a usual one")
    group.add_argument(f"--{prefix}header", action=BooleanOptionalAction, help="whether a row names the columns")
    group.add_argument(f"--{prefix}encoding", metavar="NAME", help="default: utf-8")


def _file(text: str) -> Path:
    if not text:  # as a path, it would be the whole working folder
        raise ArgumentTypeError("it is empty")
    return Path(text)


def _event_weight(text: str) -> tuple[str, float]:
    kind, equals, weight = text.rpartition("=")
    try:
        return kind, float(weight if equals else "")
    except ValueError:
        raise ArgumentTypeError("write it as TYPE=NUMBER, such as purchase=4") from None


def start_logging() -> None:
    import logging

    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    logging.getLogger("reticent").setLevel(logging.INFO)
