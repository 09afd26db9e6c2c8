"""A build on this machine: read, train, charge, and only then write."""

from dataclasses import dataclass, replace
from pathlib import Path

from reticent.data.catalog import CatalogSource, read_catalog
from reticent.data.interactions import Interactions, Source, read_interactions
from reticent.data.likes import RatingScale
from reticent.data.options import CatalogOptions, ReadOptions
from reticent.files import FilePath, check_output, replacing
from reticent.models import file
from reticent.models.model import Model
from reticent.models.recipes import recipe_named
from reticent.models.summary import in_words
from reticent.models.training import Plan, train
from reticent.privacy.accounting import Guarantee
from reticent.privacy.curator import Curator
from reticent.privacy.ledger import Ledger
from reticent.progress import Reporter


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


def build_release(
    job: Job,
    name: str,
    guarantee: Guarantee | None,
    ledger: Ledger,
    dataset: str,
    output: FilePath | None,
    reporter: Reporter,
) -> Model:
    recipe_named(name)
    request = release = None
    if output is not None:
        check_output(output, inputs=[job.log, job.catalog])
        settings = (name, guarantee, job.catalog is None, job.log_options, job.catalog_options, job.rating_scale)
        request = repr((dataset, Path(output).resolve(), *settings))
        release = ledger.unwritten(request)

    if release:
        model = Model(file.decode(release))
        reporter.note("This build was charged earlier but never written. Writing that model now, at no further cost.")
        spending = ledger.spending(dataset)
    else:
        curator = Curator(guarantee, selects_items=job.catalog is None)
        ledger.check(dataset, curator.cost)
        log, plan = job.read(reporter)
        with reporter.working("Learning"):
            model = train(log, replace(plan, model=name), curator, reporter)
        release = file.encode(model.contents) if request else None
        # A model without privacy can simply be built again, and is not left lying in the ledger.
        spending = ledger.charge(
            dataset, curator.cost, (request, release) if request and release and guarantee else None
        )

    if output is not None and request and release:
        with replacing(output) as out:
            out.write(release)
        ledger.mark_written(request)
    reporter.notes([*in_words(model.contents), spending.in_words()])
    return model
