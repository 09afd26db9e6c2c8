"""Write a made-up log, its catalogue and a table of its readers, to try the other commands on."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from reticent.data.output import write_csv
from reticent.errors import OptionError, OutputError
from reticent.files import replacing
from reticent.progress import Reporter

_MOST_READERS = 1_000_000


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="a new folder, for clicks.csv, articles.csv and readers.csv")
    parser.add_argument("--readers", type=int, default=10_000, metavar="N", help="10,000 by default")


def run(options: Namespace) -> None:
    from reticent.data.sample import generate_people, generate_sample

    if not 1 <= options.readers <= _MOST_READERS:
        raise OptionError(f"--readers must be from 1 to {_MOST_READERS:,}.")
    folder = Path(options.folder)
    try:
        folder.mkdir(parents=True)  # one that exists could hold a real log of the same name
    except OSError as error:
        raise OutputError(f"Cannot make the new folder {folder}: {error.strerror}.") from error
    log, catalog = generate_sample(options.readers)
    for name, table in (("clicks", log), ("articles", catalog), ("readers", generate_people(options.readers))):
        with replacing(path := folder / f"{name}.csv") as out:
            write_csv([table], out)
        Reporter(quiet=False).note(f"Wrote {path}, with {len(table):,} made-up rows.")
