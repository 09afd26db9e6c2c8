"""What public text is worth on a small site and for new items, beside scikit-learn's TF-IDF, and how long it takes."""

import os
import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from accuracy import SEED, TOP
from common import DATA, print_heading, print_row
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from speed import RETICENT, process, seconds

import reticent
from reticent.data.sample import generate_sample
from reticent.models import file

DRAWS = 10
FILMS = DATA / "ml-latest-small"
PEER = """
import pandas, sys
from sklearn.feature_extraction.text import TfidfVectorizer
table = pandas.read_csv(sys.argv[1])
TfidfVectorizer().fit_transform(table["title"] + " " + table["category"] + " " + table["text"])
"""


def report_small_site() -> None:
    models = ("default", "popularity", "content", "daily-learner", "newsweeder")
    options = {"catalog": FILMS / "movies.csv", "models": models, "epsilons": 1, "draws": 1, "quiet": True}
    runs = [reticent.evaluate(FILMS / "ratings.csv", seed=SEED + draw, **options).results for draw in range(DRAWS)]
    print_heading("Recall@20, ε = 1", *(f"`{name}`" for name in models))
    print_row("ml-latest-small", *np.mean([[each.metrics["recall"].value for each in run] for run in runs], axis=0))


def new_item_recalls(likes: pl.DataFrame, films: pl.DataFrame, seed: int) -> list[float]:
    """A fifth of the films and a fifth of the readers are kept from the build. Lists hold only those films."""
    rng = np.random.default_rng(seed)
    is_new, users = rng.random(len(films)) < 0.2, likes["user"].unique().sort()
    new = films["item"].filter(is_new).to_list()
    is_tested = pl.col("user").is_in(users.filter(rng.random(len(users)) < 0.2).implode())
    training = likes.filter(~is_tested, ~pl.col("item").is_in(new))
    models = [
        reticent.build(training, catalog=films.filter(~is_new), quiet=True).with_catalog(films),
        reticent.build(training, catalog=films, quiet=True),
    ]
    vectors = TfidfVectorizer().fit_transform(films["title"] + " " + films["genres"])
    rows, recalls = {item: row for row, item in enumerate(films["item"])}, []
    for items in likes.filter(is_tested).group_by("user").agg("item")["item"].to_list():
        history, wanted = [item for item in items if not is_new[rows[item]]], set(items).intersection(new)
        if history and wanted:
            cosines = vectors[is_new] @ np.asarray(vectors[[rows[item] for item in history]].sum(axis=0)).ravel()
            lists = [[entry.item for entry in model.recommend(history, TOP, allow=new)] for model in models]
            lists.append([new[place] for place in np.argsort(-cosines)[:TOP]])
            recalls.append([len(wanted.intersection(each)) / min(TOP, len(wanted)) for each in lists])
    return np.mean(recalls, axis=0).tolist()


def report_new_items() -> None:
    films = pl.read_csv(FILMS / "movies.csv", infer_schema=False).rename({"movieId": "item"})
    ratings = pl.read_csv(FILMS / "ratings.csv").filter(pl.col("rating") > 2.5)
    likes = ratings.select(user="userId", item=pl.col("movieId").cast(pl.String))
    print_heading("Recall@20 among new items", "Added after the build", "Listed at the build, unread", "scikit-learn")
    print_row("ml-latest-small", *np.mean([new_item_recalls(likes, films, SEED + n) for n in range(DRAWS)], axis=0))


def articles(count: int) -> pl.DataFrame:
    """Of 300 words each, whose frequencies follow Zipf's law, published over two days."""
    rng = np.random.default_rng(0)
    letters = rng.integers(ord("a"), ord("z") + 1, (100_000, 7), np.uint8)
    words = pl.Series([row[: 3 + row[0] % 5].tobytes().decode() for row in letters])

    def phrases(length: int) -> pl.Series:
        return (
            words.gather((len(words) ** rng.random(count * length)).astype(int) - 1)
            .reshape((count, length))
            .arr.join(" ")
        )

    titles = phrases(9)
    return pl.DataFrame(
        {
            "item": "https://news.example/"
            + pl.Series(range(count)).cast(pl.String)
            + "/"
            + titles.str.head(24).str.replace_all(" ", "-"),
            "title": titles,
            "category": words.gather(rng.integers(0, 20, count)),
            "text": phrases(300),
            "published": int(time.time()) - rng.integers(0, 2 * 86_400, count),
        }
    )


def report_building(folder: Path) -> None:
    articles(100_000).write_csv(path := folder / "articles.csv")
    ours, _ = process(RETICENT, "build", "--catalog", path, "-o", folder / "site.model", "--quiet", repeats=3)
    theirs, _ = process(sys.executable, "-c", PEER, path, repeats=3)
    print_heading("Task", "Reticent", "scikit-learn", "Faster by")
    print_row("Build from 100,000 articles", f"{ours:.1f} s", f"{theirs:.1f} s", f"{theirs / ours:.1f}×")


def report_ranking() -> None:
    """The full hybrid: links from one build, follows from another, content and recency."""
    catalog, log = articles(5000), generate_sample(100_000, items=5000)[0]
    log = log.select("user", item=catalog["item"].gather(log["item"] - 1), time=int(time.time()))
    follows = reticent.build(log, catalog=catalog, model="covisitation", quiet=True).contents
    default = reticent.build(log.drop("time"), catalog=catalog, quiet=True).contents
    contents = replace(default, follows=follows.follows.take(follows.places_of(default.items)))
    model, rng = reticent.Model(contents), np.random.default_rng(0)
    rows = [rng.choice(len(catalog), 100, replace=False) for _ in range(300)]
    histories = [catalog["item"].gather(each).to_list() for each in rows]
    vectors = TfidfVectorizer().fit_transform(catalog["title"] + " " + catalog["category"] + " " + catalog["text"])

    def peer(history: np.ndarray) -> np.ndarray:
        cosines = vectors @ (sparse.csr_array(np.ones((1, len(history)))) @ vectors[history]).toarray().ravel()
        cosines[history] = -1
        return np.argpartition(-cosines, 10)[:10]

    ours = seconds(lambda: [model.recommend(history) for history in histories], 7) / len(rows) * 1e3
    theirs = seconds(lambda: [peer(history) for history in rows], 7) / len(rows) * 1e3
    print_row("Rank 5,000 articles for 100 reads", f"{ours:.2f} ms", f"{theirs:.2f} ms", f"{theirs / ours:.1f}×")
    many = log.filter(pl.col("user") <= 10_000)
    columns = many["item"].replace_strict(catalog["item"], range(len(catalog)))
    reads = sparse.csr_array((np.ones(len(many)), (many["user"].to_numpy() - 1, columns.to_numpy())), (10_000, 5000))

    def peer_for_all() -> None:
        for first in range(0, 10_000, 500):
            cosines = (reads[first : first + 500] @ vectors @ vectors.T).toarray()
            cosines[reads[first : first + 500].nonzero()] = -1
            np.argpartition(-cosines, 10)

    ours, theirs = seconds(lambda: model.recommend_all(many, quiet=True), 3), seconds(peer_for_all, 3)
    print_row("Rank them for 10,000 readers", f"{ours:.1f} s", f"{theirs:.1f} s", f"{theirs / ours:.1f}×")
    size = len(file.encode(replace(contents, titles=None))) / 1e6
    linked, followed = len(contents.links), len(contents.follows.items)
    print(f"\nBesides titles that file is {size:.2f} MB, with {linked:,} items linked and {followed} followed.")


def main() -> None:
    with TemporaryDirectory() as folder:
        os.environ["RETICENT_LEDGER"] = str(Path(folder, "ledger"))
        report_small_site()
        report_new_items()
        report_building(Path(folder))
        report_ranking()


if __name__ == "__main__":
    main()
