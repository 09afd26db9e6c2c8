"""Build a private model of a made-up magazine, and show what it recommends."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from reticent import api
from reticent.cli.text import print_paragraphs, print_table
from reticent.models.model import Model
from reticent.models.summary import in_words

_READERS = 60_000
_SHOWN = 5


def add_arguments(parser: ArgumentParser) -> None:
    """The demo takes none."""


def run(options: Namespace) -> None:
    from reticent.data.sample import generate_sample

    log, catalog = generate_sample(_READERS)
    with TemporaryDirectory() as folder:  # made-up readers have no place in the real ledger
        path = Path(folder, "magazine.model")
        api.build(log, catalog=catalog, output=path, ledger=Path(folder, "ledger"), quiet=True)
        model, size = api.load(path), path.stat().st_size
    made = (
        f"From {len(log):,} clicks by {_READERS:,} made-up readers, Reticent built one file of {size / 1000:,.0f} kB."
    )
    print_paragraphs([made, *in_words(model.contents), "The lists below use only that file and one reader's history."])

    topics = list(dict.fromkeys(category.partition("|")[0] for category in sorted(catalog["category"])))
    for interests in (topics[:1], topics[-2:]):
        _show_reader(model, interests)
    print("\nNext, your own log:  reticent build clicks.csv --catalog articles.csv -o site.model")


def _show_reader(model: Model, interests: list[str]) -> None:
    read = [entry for topic in interests for entry in model.recommend(categories=topic, n=1, page=3)]
    history = [entry.item for entry in read]
    print("\nSomeone who read " + " and ".join(f'"{entry.title}"' for entry in read) + ":\n")
    lists = zip(model.recommend(history, _SHOWN), model.recommend([], _SHOWN, deny=history), strict=True)
    rows = [row for own, popular in lists for row in ((own.title, popular.title), (f"    {own.reason}", ""))]
    print_table(["RECOMMENDED", "BY POPULARITY ALONE"], rows)
