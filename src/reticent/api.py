"""The calls that a program makes. Each imports what it needs when called, so that loading a model stays quick."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal

from reticent.data.likes import RatingScale
from reticent.data.options import read_and_catalog_options
from reticent.errors import OptionError
from reticent.evaluation.results import DEFAULT_SWEEP, Evaluation, Protocol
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
    log: "Source",
    *,
    catalog: "CatalogSource | None" = None,
    epsilon: float | None = None,
    delta: float | None = None,
    no_privacy: bool = False,
    model: str = "default",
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
        log: Paths, or a pandas, Polars or Arrow table, with a row for each time that someone read or rated an item.
        catalog: The public list of items. Without one, only items with many readers can be named.
        epsilon, delta: The guarantee, by default 1 and 1e-6.
        no_privacy: Add no noise. The model then says so, and must not be published.
        model: "default" or "popularity".
        rating_scale: The lowest and highest rating; a like is above their middle. By default it is learned privately.
        output: Also save the model here. If that fails, the same call again saves the same model, at no cost.
        dataset: The ledger's name for these readers, by default that of the log's file.
        cap: The total ε that this and all later builds from the data set may not pass.
        ledger: The ledger's file, if not the default one.
        quiet: Print no notes on standard error.
        **reading: How to read the log (`user`, `item`, `layout`, ...) and the catalogue (`catalog_item`, ...).
    """
    from reticent.engines.local import Build, Job

    if not isinstance(no_privacy, bool):
        raise OptionError("no_privacy must be True or False.")
    if no_privacy and (epsilon is not None or delta is not None):
        raise OptionError("--no-privacy cannot go with --epsilon or --delta.")
    guarantee = Guarantee(DEFAULT_EPSILON if epsilon is None else epsilon, DEFAULT_DELTA if delta is None else delta)
    job = Job(log, catalog, *read_and_catalog_options(reading), RatingScale.given(rating_scale))
    book, dataset = Ledger(ledger), dataset or job.dataset_name()
    if cap is not None:
        book.set_cap(dataset, cap)
    release = Build(job, model, None if no_privacy else guarantee, book, dataset, Reporter(quiet))
    return release.in_memory() if output is None else release.to_file(output)


def evaluate(
    log: "Source",
    *,
    catalog: "CatalogSource | None" = None,
    models: str | Sequence[str] = ("default", "popularity"),
    epsilons: float | Iterable[float | None] = DEFAULT_SWEEP,
    delta: float = DEFAULT_DELTA,
    split: Literal["readers", "time"] = "readers",
    n: int = 20,
    draws: int = 3,
    seed: int = 0,
    rating_scale: tuple[float, float] | None = None,
    quiet: bool = False,
    **reading: Any,
) -> Evaluation:
    """Measure what each model would achieve at each ε, where `None` stands for no privacy.

    The figures are exact and so not private. No model leaves this call, and the ledger is not charged. `seed` chooses
    the split; the noise is drawn afresh `draws` times. The other options are those of `build`.
    """
    from reticent.engines.local import Job
    from reticent.evaluation.experiment import run_experiment
    from reticent.models.recipes import recipe_named

    protocol, reporter = Protocol(split=split, n=n, draws=draws, seed=seed), Reporter(quiet)
    names = list(dict.fromkeys([models] if isinstance(models, str) else models))
    sweep = dict.fromkeys(epsilons if isinstance(epsilons, Iterable) else [epsilons])
    guarantees = [None if epsilon is None else Guarantee(epsilon, delta) for epsilon in sweep]
    if not names or not guarantees:
        raise OptionError("Give at least one model and one ε.")
    for name in names:
        recipe_named(name)
    job = Job(log, catalog, *read_and_catalog_options(reading), RatingScale.given(rating_scale))
    interactions, plan = job.read(reporter, need_time=split == "time")
    return run_experiment(interactions, plan, names, guarantees, protocol, reporter)
