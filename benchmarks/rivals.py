"""The field's methods beside Surprise, implicit and Cornac: error on MovieLens 100K's folds, time, and memory."""

import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import cornac
import numpy as np
import polars as pl
import surprise
from common import DATA, LOGS, jester, print_heading, print_row
from implicit.als import AlternatingLeastSquares
from peer import fit_als
from peer import read as read_log
from scipy import sparse
from threadpoolctl import threadpool_limits

import reticent

NAMES = ["user", "item", "rating"]
Method = Callable[[pl.DataFrame, pl.DataFrame], np.ndarray]


def ours(model: str) -> Method:
    def predictions(training: pl.DataFrame, test: pl.DataFrame) -> np.ndarray:
        built = reticent.build(training, model=model, no_privacy=True, quiet=True)
        return built.predict_all(training, test, quiet=True)["prediction"].to_numpy()

    return predictions


def theirs(make: Callable[[], surprise.AlgoBase]) -> Method:
    def predictions(training: pl.DataFrame, test: pl.DataFrame) -> np.ndarray:
        rows = surprise.Dataset.load_from_df(training.to_pandas(), surprise.Reader(rating_scale=(1, 5)))
        return np.array([each.est for each in make().fit(rows.build_full_trainset()).test(test.rows())])

    return predictions


KNN = theirs(lambda: surprise.KNNBaseline(sim_options={"name": "pearson_baseline", "user_based": False}, verbose=False))
SVD = theirs(lambda: surprise.SVD(random_state=0))


def errors(method: Method, training: pl.DataFrame, test: pl.DataFrame) -> tuple[float, float]:
    sizes = np.abs(method(training, test) - test["rating"].to_numpy())
    return float(np.mean(sizes**2) ** 0.5), float(sizes.mean())


def report_folds() -> None:
    def read(name: str) -> pl.DataFrame:
        return pl.read_csv(
            DATA / "ml-100k" / name, separator="\t", has_header=False, new_columns=[*NAMES, "time"]
        ).select(NAMES)

    tests = [read(f"u{fold}.test") for fold in range(1, 6)]
    folds = [(read("u.data").join(test, NAMES[:2], how="anti"), test) for test in tests]
    methods = {f"`{model}`": ours(model) for model in ("knn", "mf", "bayesian-mf", "typical")}
    methods |= {"Surprise's KNNBaseline": KNN, "Surprise's SVD": SVD}
    means = np.array([np.mean([errors(method, *fold) for fold in folds], axis=0) for method in methods.values()])
    print_heading("", *methods)
    for name, row in zip(("RMSE", "MAE"), means.T.tolist(), strict=True):
        print_row(name, *row)


def timed(work: Callable[[], object]) -> tuple[float, object]:
    """The best of two."""
    times = []
    for _ in range(2):
        start, result = time.perf_counter(), work()
        times.append(time.perf_counter() - start)
    return min(times), result


def race(task: str, mine: Callable[[], object], peer: str, other: Callable[[], object]) -> None:
    (fast, ours_gave), (slow, theirs_gave) = timed(mine), timed(other)
    print_row(task, f"{fast:.2f} s", ours_gave, peer, f"{slow:.2f} s", theirs_gave, f"{slow / fast:.1f}×")


def report_speed() -> None:
    films = pl.read_csv(LOGS["ml-1m"], new_columns=NAMES).with_columns(pl.col("user", "item").rank("dense") - 1)
    is_test = np.random.default_rng(0).random(len(films)) < 0.2
    training, test = films.filter(~is_test), films.filter(is_test)
    likes = training.drop("rating")

    def recall(lists: pl.DataFrame) -> float:
        hits = lists.cast(pl.UInt32).join(test, NAMES[:2]).group_by("user").len("hits")
        both = test.group_by("user").len().join(hits, "user", how="left").fill_null(0)
        return float((both["hits"] / both["len"].clip(0, 20)).mean())

    def our_lists(model: str) -> float:
        built = reticent.build(likes, model=model, no_privacy=True, quiet=True)
        return recall(built.recommend_all(likes, 20, quiet=True).select(NAMES[:2]))

    def from_rows(users: np.ndarray, items: np.ndarray) -> float:
        return recall(pl.DataFrame({"user": np.repeat(users, 20), "item": items.ravel()}))

    def implicit_lists() -> float:
        table = sparse.csr_matrix((np.ones(len(likes), np.float32), tuple(likes.to_numpy().T)))
        with threadpool_limits(1, "blas"):
            model = AlternatingLeastSquares(factors=64, regularization=30, alpha=4, iterations=15, random_state=0)
            model.fit(table, show_progress=False)
            return from_rows(users := np.arange(table.shape[0]), model.recommend(users, table, N=20)[0])

    def cornac_lists() -> float:
        data = cornac.data.Dataset.from_uir(likes.with_columns(rating=1.0).rows())
        model = cornac.models.EASE(lamb=500, posB=False, verbose=False).fit(data)
        scores = np.asarray(data.matrix @ model.B)
        scores[data.matrix.nonzero()] = -np.inf
        return from_rows(
            np.array(list(data.uid_map)), np.array(list(data.iid_map))[np.argpartition(-scores, 20)[:, :20]]
        )

    print_heading("Model", "Time", "RMSE or recall", "Peer", "Its time", "Its RMSE or recall", "Faster by")
    for model, name, peer in (("knn", "Surprise's KNNBaseline", KNN), ("mf", "Surprise's SVD", SVD)):
        race(
            f"`{model}`",
            lambda m=model: errors(ours(m), training, test)[0],
            name,
            lambda p=peer: errors(p, training, test)[0],
        )
    race("`als`", lambda: our_lists("als"), "implicit's ALS", implicit_lists)
    race(
        "`als` on globo, reading and fitting",
        lambda: reticent.build(LOGS["globo"], model="als", no_privacy=True, quiet=True) and "",
        "implicit's ALS",
        lambda: fit_als(read_log(LOGS["globo"])[0]) and "",
    )
    race("`ease`", lambda: our_lists("ease"), "Cornac's EASE", cornac_lists)


def user_neighbours(name: str) -> tuple[float, float]:
    """Seconds and the most megabytes held, to build from all of a log and answer for 5,000 of its readers."""
    log = jester() if name == "Jester" else pl.read_parquet(LOGS[name], columns=[0, 1])
    some, start = log.filter(pl.nth(0).is_in(pl.nth(0).unique().sample(5000, seed=0).implode())), time.perf_counter()
    model = reticent.build(log, model="user-knn", no_privacy=True, quiet=True)
    model.recommend_all(some, quiet=True)
    model.predict_all(some, some.sample(fraction=0.2, seed=0), quiet=True)
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def report_memory() -> None:
    print_heading("`user-knn`", "Time", "Most memory")
    for name in ("Jester", "globo"):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            seconds, megabytes = fresh.submit(user_neighbours, name).result()
        print_row(name, f"{seconds:.0f} s", f"{megabytes:,.0f} MB")


if __name__ == "__main__":
    report_memory()
    report_folds()
    report_speed()
