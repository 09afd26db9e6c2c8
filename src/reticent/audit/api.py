"""Run every check that the inputs allow."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import polars as pl

from reticent.audit import attributes, canaries, linkage, membership, reidentification, related, straddlers, sybils
from reticent.audit.deployment import Deployment
from reticent.audit.findings import CannotRunError, Finding
from reticent.audit.inputs import Inputs, read_inputs
from reticent.audit.records import Records, as_table
from reticent.audit.result import Audit, RecommenderAudit
from reticent.audit.subjects import USUAL_NEIGHBOURS, Subject, Trainer, ours, theirs
from reticent.audit.tables import People
from reticent.audit.worlds import World
from reticent.data.likes import RatingScale
from reticent.data.options import read_options
from reticent.data.sources import Source
from reticent.errors import DataError, OptionError
from reticent.models.kinds import choice_of, kind_named
from reticent.privacy.accounting import DEFAULT_DELTA, DEFAULT_EPSILON, Guarantee
from reticent.privacy.bounds import MAX_READERS
from reticent.progress import Reporter

type Names = str | Sequence[str | int]

_MOST_NEIGHBOURS = 1000
_USUAL_MODELS = ("default", "knn", "user-knn:neighbours=20")
_OF_HISTORIES = {
    "reidentification": (reidentification.REIDENTIFICATION, reidentification.reidentification),
    "uniqueness": (reidentification.UNIQUE_HISTORIES, reidentification.unique_histories),
    "straddlers": (straddlers.STRADDLERS, straddlers.straddlers),
}
_OF_RECOMMENDERS = {
    "membership": (membership.MEMBERSHIP, membership.membership_inference),
    "sybil": (sybils.SYBIL, sybils.sybil_inference),
    "related_items": (related.RELATED_ITEMS, related.related_items_inference),
    "empirical_epsilon": (canaries.EPSILON, canaries.empirical_epsilon),
}


def audit(
    log: Source,
    *,
    people: Source | None = None,
    quasi: Names = (),
    attribute: Names = (),
    register: Source | None = None,
    models: str | Trainer | Sequence[str | Trainer] | None = None,
    epsilon: float | None = DEFAULT_EPSILON,
    delta: float = DEFAULT_DELTA,
    readers: int | None = None,
    neighbours: int = USUAL_NEIGHBOURS,
    deployment: Mapping[str, Any] | None = None,
    seed: int = 0,
    rating_scale: tuple[float, float] | None = None,
    quiet: bool = False,
    **reading: Any,
) -> Audit:
    """Measure what a log, or a table with a row for each person, gives away, and what recommenders built from it do.

    Each of `models` is a name, or a function from a Polars log to `recommend(history, n)`. They are rebuilt from a
    sample of `readers`, with no noise if `epsilon` is `None`; the ledger is not charged, and no model leaves this call.
    `deployment` comes from `reticent.server.facts.read_facts`. `seed` chooses samples and victims, never the noise.
    docs/auditing.md has the rest. The other options are those of `reticent.build` that say how to read a log.
    """
    _check_number("--seed", seed, 0, 2**63)
    _check_number("--readers", 1 if readers is None else readers, 1, MAX_READERS)
    _check_number("--neighbours", neighbours, 1, _MOST_NEIGHBOURS)
    reporter, scale = Reporter(quiet), RatingScale.given(rating_scale)
    subjects = _subjects(models, None if epsilon is None else Guarantee(epsilon, delta), scale, neighbours)
    inputs = read_inputs(log, people, register, _names(quasi), _names(attribute), read_options(reading), reporter)
    if inputs.log is None and models:
        raise OptionError("A recommender is audited on a log, and this is a table of people.")

    records, recommenders = Records.of(inputs.log) if inputs.log else None, []
    with reporter.working("Auditing the data"):
        findings, inferred = _of_the_data(records, inputs, seed), _of_attributes(records, inputs.people, seed)
    if inputs.log and subjects:
        world = World.of(inputs.log, scale, readers, seed)
        for subject in subjects:
            with reporter.working(f"Auditing {subject.name}"):
                found = {name: Finding.of(*check, subject, world, seed) for name, check in _OF_RECOMMENDERS.items()}
            recommenders.append(RecommenderAudit(subject.name, subject.guarantee, len(world.liked), found))
    described = None if deployment is None else Deployment(deployment)
    blurred = partial(_blurred, records, inputs.people, seed)
    return Audit(_size(inputs), findings, inferred, recommenders, described, (log, people, register), blurred)


def _check_number(option: str, number: int, least: int, most: int) -> None:
    if not isinstance(number, int) or not least <= number <= most:
        raise OptionError(f"{option} must be a whole number from {least} to {most:,}.")


def _names(names: Names) -> list[str]:
    return [name for name in (names.split(",") if isinstance(names, str) else map(str, names)) if name.strip()]


def _subjects(models: Any, guarantee: Guarantee | None, scale: RatingScale | None, neighbours: int) -> list[Subject]:
    subjects = []
    for model in _USUAL_MODELS if models is None else models if isinstance(models, list | tuple) else [models]:
        if callable(model):
            subjects.append(theirs(model, neighbours))
        elif not isinstance(model, str):
            raise OptionError(
                "An audit rebuilds its recommender, so give a model's name or a function that trains one."
            )
        elif not kind_named(model).learns:
            raise OptionError(f"--model {model} learns from no reader, so it has nothing to leak.")
        elif choice_of(model).name in ("trust", "friends"):
            raise OptionError(f"--model {model} is not audited. Its file holds {kind_named(model).exposes}.")
        else:
            subjects.append(ours(model, guarantee, scale))
    return subjects


def _of_the_data(records: Records | None, inputs: Inputs, seed: int) -> dict[str, Finding]:
    quasi = inputs.people.quasi
    unique = Finding.of(linkage.UNIQUE_ROWS, linkage.unique_rows, quasi)
    linked = Finding.of(linkage.LINKAGE, linkage.linkage, quasi, inputs.register)
    if records is None:
        return {
            "reidentification": Finding.of(linkage.KNOWN_ROWS, linkage.linkage, quasi, None),
            "uniqueness": unique,
            "straddlers": Finding(straddlers.STRADDLERS, None, "It needs a log of histories."),
            "linkage": linked,
        }
    findings = {name: Finding.of(*check, records, seed) for name, check in _OF_HISTORIES.items()}
    return findings | ({"table_uniqueness": unique} if quasi else {}) | {"linkage": linked}


def _of_attributes(records: Records | None, people: People, seed: int) -> list[tuple[str | None, Finding]]:
    if not people.attributes:
        reason = "It needs a column to infer. Name one with --attribute, in this file or in that of --people."
        return [(None, Finding(attributes.ATTRIBUTE, None, reason))]
    infer = (
        partial(attributes.from_histories, records, people.ids)
        if records and people.ids
        else partial(attributes.from_columns, people.quasi)
    )
    return [(column.name, Finding.of(attributes.ATTRIBUTE, infer, column, seed)) for column in people.attributes]


def _blurred(records: Records | None, people: People, seed: int) -> pl.DataFrame:
    if records is None or people.ids is None or len(people.attributes) != 1:
        raise OptionError("BlurMe needs a log, and exactly one --attribute to hide.")
    try:
        return as_table(attributes.blurred_log(records, people.ids, people.attributes[0], seed))
    except CannotRunError as error:
        raise DataError(f"BlurMe cannot run. {error}") from None


def _size(inputs: Inputs) -> dict[str, int]:
    log, columns = inputs.log, [*inputs.people.quasi, *inputs.people.attributes]
    size = {"rows": len(log.users), "readers": len(log.user_ids), "items": len(log.item_ids)} if log else {}
    return size | ({"people": len(columns[0].codes)} if columns else {})
