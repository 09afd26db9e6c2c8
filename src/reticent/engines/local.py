"""A build on this machine: read, train, charge, and only then write."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from reticent.data.catalog import CatalogSource, read_catalog
from reticent.data.interactions import Interactions, Source, read_interactions
from reticent.data.likes import RatingScale
from reticent.data.options import CatalogOptions, ReadOptions
from reticent.errors import OutputError
from reticent.files import FilePath, check_output, paths_in, replacing
from reticent.models import file
from reticent.models.model import Model
from reticent.models.recipes import recipe_named
from reticent.models.summary import in_words
from reticent.models.training import Plan, train
from reticent.privacy.accounting import Guarantee
from reticent.privacy.curator import Cost, Curator
from reticent.privacy.ledger import Ledger, Spending
from reticent.progress import Reporter

_DATE_OR_WILDCARD = re.compile(r"(19|20)\d\d([-_]?\d\d)*|[*?]")


@dataclass(frozen=True, repr=False)
class Job:
    """The input, and how to understand it."""

    log: Source
    catalog: CatalogSource | None
    log_options: ReadOptions
    catalog_options: CatalogOptions
    rating_scale: RatingScale | None

    def read(self, reporter: Reporter, *, need_time: bool = False) -> tuple[Interactions, Plan]:
        with reporter.working("Reading"):
            catalog = None if self.catalog is None else read_catalog(self.catalog, self.catalog_options)
            log = read_interactions(self.log, self.log_options, need_time=need_time)
        reporter.notes(log.notes + (catalog.notes if catalog else ()))
        return log, Plan(catalog=catalog, rating_scale=self.rating_scale)

    def dataset_name(self) -> str:
        """The first file's name less endings, dates and wildcards: clicks-2027-01.csv.gz is of clicks."""
        paths = paths_in(self.log)
        parts = paths[0].absolute().parts if paths else ()
        names = (_DATE_OR_WILDCARD.sub("", part.partition(".")[0]).strip("-_ ") for part in reversed(parts[1:]))
        return next(filter(None, names), "table")

    def description(self) -> list[object]:
        """Enough to tell a retry from another job, with nothing of the log's content."""
        catalog = self.catalog if isinstance(self.catalog, str | Path) else self.catalog is None
        files = [path.absolute() for path in paths_in(self.log)]
        return [files, catalog, self.log_options, self.catalog_options, self.rating_scale]


@dataclass(frozen=True)
class Build:
    """One release: what to make, and whose budget pays."""

    job: Job
    model: str
    guarantee: Guarantee | None
    ledger: Ledger
    dataset: str
    reporter: Reporter

    def in_memory(self) -> Model:
        model, cost = self._train()
        self._report(model, self.ledger.charge(self.dataset, cost))
        return model

    def to_file(self, output: FilePath) -> Model:
        check_output(output, inputs=[self.job.log, self.job.catalog])
        # A table in memory has no name, so only the same output marks its retry.
        place = None if paths_in(self.job.log) else Path(output).absolute()
        request = repr([self.dataset, self.model, self.guarantee, place, *self.job.description()])
        if release := self.ledger.unwritten(request):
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
        self.ledger.mark_written(request)
        self._report(model, spending)
        return model

    def _train(self) -> tuple[Model, Cost | None]:
        recipe_named(self.model)
        curator = Curator(self.guarantee, selects_items=self.job.catalog is None)
        self.ledger.check(self.dataset, curator.cost)
        log, plan = self.job.read(self.reporter)
        with self.reporter.working("Learning"):
            return train(log, replace(plan, model=self.model), curator, self.reporter), curator.cost

    def _report(self, model: Model, spending: Spending) -> None:
        self.reporter.notes([*in_words(model.contents), spending.in_words()])
