"""Copy the browser client into a folder of a static site."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from reticent.browser.client import copy_to
from reticent.progress import Reporter


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="such as public/reticent")


def run(options: Namespace) -> None:
    copy_to(options.folder)
    Reporter(quiet=False).note(f"Wrote {Path(options.folder, 'reticent.js')} and the files that it loads.")
