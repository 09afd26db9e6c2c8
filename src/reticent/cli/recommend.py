"""Rank items for one history, or for every reader of a log."""

import sys
from argparse import ArgumentParser, Namespace

from reticent import api
from reticent.cli import shared
from reticent.cli.spark_log import spark_log_aside
from reticent.cli.text import print_table
from reticent.data.output import write_csv, write_rows
from reticent.errors import OptionError, needing
from reticent.files import check_output
from reticent.models.model import Model, Recommendation
from reticent.models.request import id_texts
from reticent.progress import Reporter


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL")
    subject = parser.add_mutually_exclusive_group(required=True)
    subject.add_argument("--history", metavar="ITEM", nargs="*", action="extend", help="what one reader liked")
    subject.add_argument("--histories", metavar="FILE", nargs="+", action="extend", help="a log, read as by build")
    subject.add_argument("--similar-to", metavar="ITEM", help="list the items most like this one")
    parser.add_argument("--reader", metavar="ID", help="with --history and a social model, whose list it is")
    parser.add_argument("-n", type=int, default=10, help="items for each reader (default: 10)")
    parser.add_argument("--page", metavar="P", type=int, default=1, help="2 gives the next n items")
    parser.add_argument("--allow", metavar="ITEM", nargs="+", action="extend", help="only these items")
    parser.add_argument("--deny", metavar="ITEM", nargs="+", action="extend", help="never these items")
    parser.add_argument(
        "--category", dest="categories", metavar="NAME", nargs="+", action="extend", help="only items in one of these"
    )
    parser.add_argument("--include-seen", action="store_true", default=None, help="let liked items come back")
    parser.add_argument("-o", "--output", metavar="OUT.csv", help="columns: user, item, rank, score, reason")
    shared.add_engine_options(parser)
    shared.add_quiet_option(parser)
    shared.add_reading_options(parser)


def run(options: Namespace) -> None:
    if options.engine == "spark" and not (options.histories and options.output):
        raise OptionError("--engine spark needs --histories, and a new folder as -o.")
    if options.master is not None and options.engine != "spark":
        raise OptionError("--master goes only with --engine spark.")
    if options.output is not None and options.engine != "spark":
        check_output(options.output, inputs=[options.model, options.histories])
    if options.similar_to is not None and options.include_seen:
        raise OptionError("--include-seen cannot go with --similar-to.")
    if options.reader is not None and options.history is None:
        raise OptionError("--reader goes only with --history.")
    model, reporter = api.load(options.model), Reporter(options.quiet)
    if not model.items:
        reporter.note("This model has no items. `reticent inspect` says why.")
    request = shared.given(options, "n", "page", "allow", "deny", "categories", "include_seen")
    _note_unknown(model, options, reporter)
    reading = shared.reading_keywords(options)
    if options.engine == "spark":
        with needing("spark", "--engine spark"):
            from reticent.engines.spark import write_lists
        keywords = request | reading | shared.given(options, "master", "quiet")
        with spark_log_aside():
            write_lists(model, options.histories, options.output, **keywords)
        return
    if options.histories:
        tables = model.recommend_in_parts(options.histories, quiet=options.quiet, **request, **reading)
        with shared.opened(options.output) as out:
            write_csv(tables, out)
        return

    if reading:
        raise OptionError("Options for reading a log go only with --histories.")
    if options.similar_to is None:
        listed = model.recommend(options.history, reader=options.reader, **request)
    else:
        listed = model.similar(options.similar_to, **request)
    ranked = list(enumerate(listed, (options.page - 1) * options.n + 1))
    if options.output is None and sys.stdout.isatty():
        print_table(["rank", "item", "title", "reason"], [(rank, r.item, r.title, r.reason) for rank, r in ranked])
    else:
        _write_list(ranked, options.output)


def _note_unknown(model: Model, options: Namespace, reporter: Reporter) -> None:
    for option, items in shared.given(options, "history", "similar_to", "allow", "deny").items():
        if unknown := sum(item not in model for item in id_texts(items)):
            reporter.note(f"Items of --{option.replace('_', '-')} that the model does not know: {unknown}.")
    if options.reader is not None and options.reader.strip() not in model.contents.person_numbers:
        reporter.note("The model does not know that --reader.")
    for name in options.categories or ():
        if model.contents.categories and name.strip().casefold() not in model.contents.members:
            reporter.note(f"No item has the category {name}.")


def _write_list(ranked: list[tuple[int, Recommendation]], path: str | None) -> None:
    rows = [("", entry.item, rank, f"{entry.score:.7g}", entry.reason) for rank, entry in ranked]
    with shared.opened(path) as out:
        write_rows([("user", "item", "rank", "score", "reason"), *rows], out)
