"""`attack` and `detect`, each as one call."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import numpy as np
import polars as pl

from reticent.data.choices import one_of
from reticent.data.dated import read_dated
from reticent.data.interactions import Interactions, Source
from reticent.data.likes import RatingScale
from reticent.data.notes import Notes
from reticent.data.options import ReadOptions, read_options
from reticent.errors import DataError, OptionError
from reticent.progress import Reporter
from reticent.shilling import methods
from reticent.shilling.attacks import Attack, inject
from reticent.shilling.describing import describe
from reticent.shilling.labels import UNKNOWN, read_labels
from reticent.shilling.options import FOLDS_BY, LONG_NAMES, METHODS, AttackPlan
from reticent.shilling.profiles import Profiles
from reticent.shilling.results import Detection
from reticent.shilling.validation import FOLDS, Accuracy

__all__ = ["Attack", "Detection", "attack", "detect", "inject"]


def attack(
    ratings: Source, *, kind: str, rating_scale: Sequence[float] | None = None, quiet: bool = False, **options: Any
) -> Attack:
    """The table with fake accounts added. `options` are the fields of `AttackPlan`, and those for reading a log."""
    planned = {field.name: options.pop(field.name) for field in fields(AttackPlan) if field.name in options}
    plan, scale = AttackPlan(kind=kind, **planned), RatingScale.given(rating_scale)
    return inject(_read(ratings, read_options(options), Reporter(quiet)), plan, scale)


def detect(
    ratings: Source,
    *,
    labels: Source | None = None,
    label: str | None = None,
    method: str = "default",
    count: int | None = None,
    blocks: int = 1,
    folds: str = "accounts",
    seed: int = 0,
    rating_scale: Sequence[float] | None = None,
    quiet: bool = False,
    **reading: Any,
) -> Detection:
    """Score every account, and flag those that look fake. `label` names the column of `labels`; `seed` deals folds."""
    method, folds = one_of(METHODS, method, "--method", LONG_NAMES), one_of(FOLDS_BY, folds, "--folds")
    if seed < 0:
        raise OptionError("--seed cannot be negative.")
    options, scale, reporter, notes = read_options(reading), RatingScale.given(rating_scale), Reporter(quiet), Notes()
    log = _read(ratings, options, reporter)
    known = np.full(len(log.user_ids), UNKNOWN, np.int8)
    if labels is not None:
        known = read_labels(labels, log.user_ids, options, label, notes)
    profiles = Profiles.of(log, scale)
    if np.count_nonzero(profiles.lengths) < 2:
        raise DataError("Finding fake accounts takes at least two accounts with ratings or likes.")
    case = methods.Case(profiles, known, folds, seed, count, blocks)
    methods.check(method, case)
    if method == "default" and labels is not None and not case.can_learn:
        notes.say(f"Learning takes {FOLDS} fake and {FOLDS} genuine labels, so these only measure the result.")
    if method == "pca" and count is None:
        notes.say("pca cannot tell how many fakes there are, so it takes the default's estimate. Or give --count.")
    reporter.notes(notes.all())
    with reporter.working("Looking for fake accounts"):
        found = methods.METHODS[method](case)
        groups = describe(found, profiles, log)

    accuracy = validation = None
    if labels is not None:
        labelled = known != UNKNOWN
        accuracy = Accuracy.of(found.flagged[labelled], known[labelled] == 1)
        is_learned = method in methods.LEARNERS and case.can_learn
        how = f"in {FOLDS} folds by {folds}" if is_learned else "with no label shown to the method"
        validation = f"on {labelled.sum():,} labelled accounts, {how}"
    scores = pl.DataFrame({"user": log.user_ids, "score": found.scores.round(6), "flagged": found.flagged})
    return Detection(
        method, groups, accuracy, validation, scores.sort(scores.columns[::-1], descending=[True, True, False])
    )


def _read(source: Source, options: ReadOptions, reporter: Reporter) -> Interactions:
    with reporter.working("Reading"):
        log = read_dated(source, options)
    reporter.notes(log.notes)
    return log
