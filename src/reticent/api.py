"""The calls that a program makes. Each imports what it needs when called, so that loading a model stays quick."""

from collections.abc import Iterable, Sequence
from types import EllipsisType
from typing import TYPE_CHECKING, Any, Literal

from reticent.data.durations import duration
from reticent.data.likes import RatingScale
from reticent.data.options import read_and_catalog_options
from reticent.errors import OptionError
from reticent.evaluation.results import Evaluation, Protocol
from reticent.files import FilePath
from reticent.models.model import Model
from reticent.privacy.accounting import DEFAULT_DELTA, DEFAULT_EPSILON, Guarantee
from reticent.privacy.ledger import Ledger
from reticent.progress import Reporter
from reticent.wire.envelope import read_model

if TYPE_CHECKING:
    from reticent.data.catalog import CatalogSource
    from reticent.data.interactions import Source


def load(path: FilePath) -> Model:
    """Read and check a model file, made by `build` or fetched from a server."""
    return Model(read_model(path))


def build(
    log: Source | None = None,
    *,
    catalog: CatalogSource | None = None,
    epsilon: float | None = None,
    delta: float | None = None,
    no_privacy: bool = False,
    model: str = "default",
    channel: Literal["direct", "split"] = "direct",
    engine: Literal["local", "spark"] | None = None,
    master: str | None = None,
    embeddings: str | None = None,
    graph: Source | None = None,
    rating_scale: tuple[float, float] | None = None,
    output: FilePath | None = None,
    dataset: str | None = None,
    cap: float | None = None,
    ledger: FilePath | None = None,
    quiet: bool = False,
    **reading: Any,
) -> Model:
    """Learn a model that is differentially private for each whole reader of `log`, and charge the ledger for it.

    Args:
        log: Paths, or a pandas, Polars, Arrow or Spark table, with a row for each time that someone read an item.
            Without one the model is made from the catalogue alone, and costs no privacy.
        catalog: The public list of items. Without one, only items with many readers can be named.
        epsilon, delta: The guarantee, by default 1 and 1e-6.
        no_privacy: Add no noise. The model then says so, and must not be published.
        model: "default", or one of the others that docs/methods.md lists, perhaps with settings: "knn:neighbours=20".
        channel: With "split", learn only what two servers could, to see what that costs. It needs a catalogue.
        engine: With "spark", the log is read and summed on a cluster. That is the default for a Spark DataFrame.
        master: Spark's address, if no session is running and its own configuration names none.
        embeddings: A sentence-embedding model, by name or folder, to compare items with in place of TF-IDF.
        graph: For the model "trust", a table of who trusts whom.
        rating_scale: The lowest and highest rating; a like is above their middle. By default it is learned privately.
        output: Also save the model here. If that fails, the same call again saves the same model, at no cost.
        dataset: The ledger's name for these readers, by default that of the log's file.
        cap: The total ε that this and all later builds from the data set may not pass.
        ledger: The ledger's file, if not the default one.
        quiet: Print no notes on standard error.
        **reading: How to read the log (`user`, `item`, `layout`, ...) and the catalogue (`catalog_item`, ...).
    """
    from reticent.engines import cluster_for
    from reticent.engines.building import Build, Job
    from reticent.models.kinds import kind_named
    from reticent.models.training import check_channel

    guarantee = Guarantee.asked(epsilon, delta, no_privacy)
    check_channel(channel, [model], has_catalog=catalog is not None)
    job = Job(
        log, catalog, *read_and_catalog_options(reading), RatingScale.given(rating_scale), embeddings, channel, graph
    )
    if not (kind := kind_named(model)).is_private and not no_privacy:
        raise OptionError(
            f"--model {model} has no privacy guarantee, and needs --no-privacy. Its file holds {kind.exposes}."
        )
    if not kind.learns or log is None:
        return job.without_readers(model, output, Reporter(quiet))
    cluster = cluster_for(log, engine, master)
    if cluster and not kind.is_private:
        raise OptionError(f"--model {model} is no function of sums, and so needs --engine local.")
    book, dataset = Ledger(ledger), dataset or job.dataset_name()
    if cap is not None:
        book.set_cap(dataset, cap)
    release = Build(job, model, guarantee, book, dataset, Reporter(quiet), cluster)
    return release.in_memory() if output is None else release.to_file(output)


def evaluate(
    log: Source,
    *,
    catalog: CatalogSource | None = None,
    models: str | Sequence[str] | EllipsisType = ...,
    epsilons: float | Iterable[float | None] | EllipsisType | None = ...,
    delta: float = DEFAULT_DELTA,
    channel: Literal["direct", "split"] = "direct",
    split: Literal["readers", "rows", "time"] | None = None,
    folds: int | None = None,
    obfuscate: str | Sequence[str] = (),
    rates: Iterable[float] | None = None,
    replay: str | None = None,
    periods: tuple[int, int] | None = None,
    sharers: int | None = None,
    n: int | None = None,
    draws: int | None = None,
    seed: int = 0,
    embeddings: str | None = None,
    graph: Source | None = None,
    rating_scale: tuple[float, float] | None = None,
    quiet: bool = False,
    **reading: Any,
) -> Evaluation:
    """Measure what each model would achieve at each ε, where `None` stands for no privacy.

    The figures are exact and so not private. No model leaves this call, and the ledger is not charged. `seed` chooses
    the split; the noise is drawn afresh `draws` times. With `folds`, each part of the log is tested in its turn. A
    model with no guarantee is measured once, and again under each policy in `obfuscate` at each of the `rates`.

    With `replay`, a length of time such as "1h", the log is gone through in time order as a server would publish it.
    `periods` are the first and the last to score, and `sharers` is how many readers a day share, if not everyone.
    docs/evaluating.md has the defaults. The other options are those of `build`.
    """
    from reticent.engines.building import Job
    from reticent.evaluation.experiment import run_experiment
    from reticent.evaluation.replay import run_replay
    from reticent.evaluation.sweep import swept
    from reticent.models.training import check_channel

    is_replay, reporter = replay is not None, Reporter(quiet)
    protocol = Protocol(
        split=("replay" if is_replay else "readers" if folds is None else "rows") if split is None else split,
        n=(10 if is_replay else 20) if n is None else n,
        draws=(1 if is_replay else 3) if draws is None else draws,
        seed=seed,
        period_seconds=None if replay is None else duration("--replay", replay).total_seconds(),
        periods=periods,
        sharers=sharers,
        folds=folds,
    )
    if models is ...:
        models = ("user-knn",) if obfuscate else ("default", "trending" if is_replay else "popularity")
    if epsilons is ...:
        epsilons = (DEFAULT_EPSILON, None) if is_replay else (0.5, 1.0, 2.0, 4.0, 8.0, None)
    names = list(dict.fromkeys([models] if isinstance(models, str) else models))
    names = swept(names, [obfuscate] if isinstance(obfuscate, str) else obfuscate, rates)
    sweep = dict.fromkeys(epsilons if isinstance(epsilons, Iterable) else [epsilons])
    guarantees = [None if epsilon is None else Guarantee(epsilon, delta) for epsilon in sweep]
    if not names or not guarantees:
        raise OptionError("Give at least one model and one ε.")
    check_channel(channel, names, has_catalog=catalog is not None)
    job = Job(
        log, catalog, *read_and_catalog_options(reading), RatingScale.given(rating_scale), embeddings, channel, graph
    )
    interactions, plan = job.read(reporter, names, need_time=protocol.split in ("time", "replay"))
    return (run_replay if is_replay else run_experiment)(interactions, plan, names, guarantees, protocol, reporter)
