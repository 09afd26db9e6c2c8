"""A build, on any engine: read, train, charge, and only then write."""

import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from reticent.data.catalog import CatalogSource, read_catalog
from reticent.data.graph import read_graph
from reticent.data.interactions import Interactions, Source, both_ways, read_interactions
from reticent.data.likes import RatingScale
from reticent.data.options import CatalogOptions, ReadOptions
from reticent.data.shards import ShardedLog
from reticent.data.spill import read_log
from reticent.errors import DataError, OptionError, OutputError
from reticent.files import FilePath, check_output, files_of, paths_in, replacing
from reticent.models import file
from reticent.models.contents import Contents
from reticent.models.kinds import choice_of, kind_named
from reticent.models.listing import describe
from reticent.models.model import Model
from reticent.models.summary import in_words
from reticent.models.training import Learner, Plan, from_catalog, train
from reticent.privacy.accounting import Cost, Guarantee
from reticent.privacy.curator import Curator
from reticent.privacy.ledger import Ledger, Spending
from reticent.progress import Reporter

type Engine = Callable[..., AbstractContextManager[ShardedLog]]
"""Holds a log while a model is learned from it: the `read_log` of `data.spill` or of `engines.spark`."""

_NUMBERING = re.compile(r"^part[-_]?\d.*|\d+(t\d+z?)?|\bcopy\b")


@dataclass(frozen=True, repr=False)
class Job:
    """The input, and how to understand it."""

    log: Source | None
    catalog: CatalogSource | None
    log_options: ReadOptions
    catalog_options: CatalogOptions
    rating_scale: RatingScale | None
    embeddings: str | None = None
    channel: str = "direct"
    graph: Source | None = None
    learner: Learner | None = None

    def read(self, reporter: Reporter, models: list[str], *, need_time: bool = False) -> tuple[Interactions, Plan]:
        """Whole, for any of these models."""
        source, plan, want_time = self._prepare(reporter, models)
        with reporter.working("Reading"):
            log = read_interactions(source, self.log_options, need_time=need_time, want_time=want_time)
        graph = None if self.graph is None else read_graph(self.graph, encoding=self.log_options.encoding)
        reporter.notes([*log.notes, *(graph.notes if graph else ())])
        is_of_friends = "friends" in (choice_of(model).name for model in models)
        return both_ways(log) if is_of_friends else log, replace(plan, graph=graph)

    @contextmanager
    def read_in_shards(self, reporter: Reporter, model: str, read: Engine) -> Iterator[tuple[ShardedLog, Plan]]:
        """For a model that is a function of sums."""
        source, plan, want_time = self._prepare(reporter, [model])
        with ExitStack() as opened:
            with reporter.working("Reading"):
                log = opened.enter_context(read(source, self.log_options, want_time=want_time))
            reporter.notes(log.notes)
            yield log, plan

    def _prepare(self, reporter: Reporter, models: list[str]) -> tuple[Source, Plan, bool]:
        """The log's source, the plan, and whether times are of use."""
        if self.log is None:
            raise OptionError("Give a log.")
        if self.catalog is self.log or set.intersection(*map(files_of, self.inputs())):
            raise DataError(
                "The log cannot be its own catalogue, which is published whole. Give a public list of items, or none."
            )
        if (self.graph is None) == ("trust" in (choice_of(model).name for model in models)):
            raise OptionError("--model trust needs a --graph of who trusts whom, and no other model takes one.")
        listing = self.listing(reporter)
        # A build never requires times, for then one reader's dates could settle how everyone's are read.
        want_time = any(kind_named(model).is_timely for model in models) or bool(listing and listing.details.published)
        plan = Plan(listing=listing, rating_scale=self.rating_scale, channel=self.channel, learner=self.learner)
        return self.log, plan, want_time

    def listing(self, reporter: Reporter) -> Contents | None:
        if self.catalog is None:
            if self.embeddings is not None:
                raise OptionError("--embeddings needs a --catalog with titles or text.")
            return None
        with reporter.working("Reading the catalogue"):
            catalog = read_catalog(self.catalog, self.catalog_options)
            listing = describe(catalog, self.embeddings)
        reporter.notes(catalog.notes)
        return listing

    def without_readers(self, model: str, output: FilePath | None, reporter: Reporter) -> Model:
        """A model of the catalogue alone, for which nobody's budget pays."""
        if output is not None:
            check_output(output, inputs=self.inputs())
        built = from_catalog(Plan(model=model, listing=self.listing(reporter)))
        if output is not None:
            built.save(output)
        reporter.notes([f"--model {model} does not read the log."] * (self.log is not None) + in_words(built.contents))
        return built

    def dataset_name(self) -> str:
        """The words in the first file's name, or else in its folder's: Clicks-2027-01.csv.gz is of "clicks"."""
        paths = paths_in(self.log)
        for part in reversed(paths[0].absolute().parts if paths else ()):
            if words := re.findall(r"[^\W_]+", _NUMBERING.sub(" ", part.partition(".")[0].casefold())):
                return "-".join(words)
        return "table"

    def description(self) -> list[object]:
        """Enough to tell a retry from a job on other or newer data, with nothing of the log's content."""
        files = [sorted(files_of(source)) for source in self.inputs()]
        versions = [(file, file.stat().st_size, file.stat().st_mtime_ns) for group in files for file in group]
        return [
            versions,
            self.catalog is None,
            self.log_options,
            self.catalog_options,
            self.rating_scale,
            self.embeddings,
            *[self.channel] * (self.channel != "direct"),  # a direct build that waits in a ledger is known without it
            *filter(None, [self.learner]),
            *([self.catalog] if isinstance(self.catalog, list | tuple) and self.inputs()[1] is None else []),
        ]

    def inputs(self) -> list[object]:
        """A list of texts is a catalogue's ids, and names no files."""
        is_ids = isinstance(self.catalog, list | tuple) and not all(isinstance(name, Path) for name in self.catalog)
        names = self.log if isinstance(self.log, list | tuple) else [self.log]
        # Spark may be given this machine's files as addresses.
        log = [name.removeprefix("file://") if isinstance(name, str) else name for name in names]
        return [log, None if is_ids else self.catalog]


@dataclass(frozen=True)
class Build:
    """One release: what to make, and whose budget pays."""

    job: Job
    model: str
    guarantee: Guarantee | None
    ledger: Ledger
    dataset: str
    reporter: Reporter
    cluster: Engine | None = None

    def in_memory(self) -> Model:
        model, cost = self._train()
        self._report(model, self.ledger.charge(self.dataset, cost))
        return model

    def to_file(self, output: FilePath) -> Model:
        request = self._request(output)
        release = self.ledger.unwritten(self.dataset, request)
        check_output(output, inputs=[*self.job.inputs(), self.job.graph, self.ledger.path])
        if release:
            model, spending = Model(file.decode(release)), self.ledger.spending(self.dataset)
            self.reporter.note(
                "This build was charged earlier and never written. Writing that model, at no further cost."
            )
        else:
            model, cost = self._train()
            release = file.encode(model.contents)
            # A model without privacy can simply be built again, and is not left lying in the ledger.
            spending = self.ledger.charge(self.dataset, cost, (request, release) if cost else None)
        try:
            with replacing(output) as out:
                out.write(release)
        except OutputError as error:
            raise OutputError(f"{error} The same build again will cost no further privacy.") from error
        self.ledger.mark_written(self.dataset, request)
        self._report(model, spending)
        return model

    def _request(self, output: FilePath) -> str:
        # A table in memory or on a cluster has no date, so its retry is known by the same output on the same day.
        place = None if files_of(self.job.log) else (Path(output).absolute(), date.today(), *paths_in(self.job.log))
        return hashlib.sha256(repr([self.model, self.guarantee, place, *self.job.description()]).encode()).hexdigest()

    def _train(self) -> tuple[Model, Cost | None]:
        curator = Curator(self.guarantee, selects_items=self.job.catalog is None)
        self.ledger.check(self.dataset, curator.cost)
        with self._read() as (log, plan), self.reporter.working("Learning"):
            return train(log, replace(plan, model=self.model), curator, self.reporter), curator.cost

    def _read(self) -> AbstractContextManager[tuple[Interactions | ShardedLog, Plan]]:
        if self.job.learner or not (self.cluster or self.guarantee):  # these may need all rows at once
            return nullcontext(self.job.read(self.reporter, [self.model]))
        return self.job.read_in_shards(self.reporter, self.model, self.cluster or read_log)

    def _report(self, model: Model, spending: Spending) -> None:
        self.reporter.notes([*in_words(model.contents), spending.in_words()])
