"""Check a model file, and say what it guarantees and what it learned."""

from argparse import ArgumentParser, Namespace

from reticent import api
from reticent.cli import shared
from reticent.cli.text import print_json, print_paragraphs, print_table
from reticent.models.summary import figures, in_words


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL")
    shared.add_json_option(parser)


def run(options: Namespace) -> None:
    contents = api.load(options.model).contents
    if options.json:
        print_json(figures(contents))
        return
    print_paragraphs(in_words(contents))
    print()
    print_table(["field", "value"], [row for row in figures(contents).items() if row[1] is not None])
