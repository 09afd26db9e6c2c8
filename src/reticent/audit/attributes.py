"""Infer an attribute from a history, or from a table's other columns, by logistic regression on rows of unit length
(Weinsberg et al., "BlurMe: Inferring and Obfuscating User Gender Based on Ratings", 2012)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import OneHotEncoder, normalize

from reticent.audit import blurme
from reticent.audit.cells import features
from reticent.audit.figures import Figure, auc, best_of, exactly, mean_of
from reticent.audit.findings import MATTERS, CannotRunError, Check, Outcome
from reticent.audit.records import Records, readers_of
from reticent.audit.tables import listed
from reticent.data.ids import places_among
from reticent.data.interactions import Interactions
from reticent.data.people import Column
from reticent.data.people_rows import is_missing

_FOLDS, _C = 5, 10
_FEWEST, _MOST_VALUES, _PEOPLE, _ROWS = 10, 10, 20_000, 300_000
_UNKNOWN = -1

_Defended = dict[blurme.Setting, tuple[Figure, Figure]]

ATTRIBUTE = Check(
    "Attribute inference",
    "auc",
    "How well the attribute is told from the rest of a record, by someone who knows it for other people: the chance "
    "that a person with a value is ranked above one without.",
    "A coin's toss.",
    "Dropping the column does not hide it. In a log, BlurMe adds items that point the other way, and --blurme writes "
    "such a copy; judge it by the retrained attacker, and note that an AUC far below 0.5 leaks too. In a table, "
    "use `reticent anonymize` with -t.",
)


@dataclass(frozen=True, repr=False)
class _Attacker:
    """A model for each fold, fitted to the other folds."""

    labels: NDArray[np.intp]
    folds: NDArray[np.intp]
    weights: NDArray[np.float64]
    """By fold, value and column."""
    offsets: NDArray[np.float64]

    @classmethod
    def fit(cls, rows: sparse.csr_array, labels: NDArray[np.intp]) -> _Attacker:
        folds = np.argsort(np.lexsort((np.random.default_rng(0).random(len(labels)), labels))) % _FOLDS
        rows = normalize(rows)
        fits = [_regress(rows[folds != fold], labels[folds != fold]) for fold in range(_FOLDS)]
        return cls(labels, folds, *map(np.array, zip(*fits, strict=True)))

    def auc(self, rows: sparse.csr_array) -> Figure:
        """The mean over the values, each against the rest."""
        return mean_of(self.aucs(rows))

    def aucs(self, rows: sparse.csr_array) -> list[Figure]:
        rows, scores = normalize(rows), np.empty((len(self.labels), self.offsets.shape[1]))
        for fold in range(_FOLDS):
            scores[self.folds == fold] = rows[self.folds == fold] @ self.weights[fold].T + self.offsets[fold]
        return [auc(column[self.labels == at], column[self.labels != at]) for at, column in enumerate(scores.T)]


def from_histories(records: Records, ids: Column, attribute: Column, seed: int) -> Outcome:
    aucs, readers, defended = _attack_and_defend(records, _readers_labels(records, ids, attribute), seed)
    details = {
        f"BlurMe, {setting}: {attacker}": each
        for setting, figures in defended.items()
        for attacker, each in zip(("same attacker", "retrained"), figures, strict=True)
    }
    method = (
        f"{_FOLDS}-fold cross-validation over the histories of {readers:,} readers. "
        f"Of BlurMe's settings, this one left the least: {_best(defended)}."
    )
    return _outcome(aucs, details, method)


def from_columns(quasi: Sequence[Column], attribute: Column, seed: int) -> Outcome:
    if not (others := [column for column in quasi if column.position != attribute.position]):
        raise CannotRunError("It needs other columns to infer from. Name them with --quasi.")
    cells = pl.DataFrame({str(at): key for at, key in enumerate(features(others))})
    cells = cells.with_columns(label=_labels(attribute.cells())).filter(pl.col("label") != _UNKNOWN)
    table = np.random.default_rng(seed).permutation(cells.sort(cells.columns).to_numpy())[:_PEOPLE]
    labels = _classes(table[:, -1])
    rows, labels = OneHotEncoder().fit_transform(table[labels != _UNKNOWN, :-1]), labels[labels != _UNKNOWN]
    method = f"{_FOLDS}-fold cross-validation over {len(labels):,} people, from {listed(others)}."
    return _outcome(_Attacker.fit(rows, labels).aucs(rows), {}, method)


def _outcome(aucs: list[Figure], details: dict[str, Figure], method: str) -> Outcome:
    """The mean would hide one diagnosis in ten that is told without fail."""
    if len(aucs) == 2:
        return Outcome(mean_of(aucs), exactly(0.5), details, method)
    best = best_of(aucs)
    details = {"the value that is told best": best, **details}
    return Outcome(mean_of(aucs), exactly(0.5), details, method, verdict="high" if best.low >= 0.5 + MATTERS else None)


def blurred_log(records: Records, ids: Column, attribute: Column, seed: int) -> Interactions:
    """The whole log under the best setting. Nothing seeds its draws, or they could be replayed and taken out."""
    labels = _readers_labels(records, ids, attribute)
    setting, labels = _best(_attack_and_defend(records, labels, seed)[2]), _classes(labels)
    weights, _ = _regress(normalize(_rows(records))[labels != _UNKNOWN], labels[labels != _UNKNOWN])
    return blurme.blurred(records, weights, labels, setting, np.random.default_rng())


def _attack_and_defend(records: Records, labels: NDArray[np.intp], seed: int) -> tuple[list[Figure], int, _Defended]:
    rng = np.random.default_rng(seed)
    chosen = rng.permutation(np.flatnonzero(labels != _UNKNOWN))[:_PEOPLE]
    fitting = np.searchsorted(np.diff(records.starts)[chosen].cumsum(), _ROWS)
    chosen = np.sort(chosen[: max(int(fitting), _PEOPLE // 20)])
    labels = _classes(labels[chosen])
    records, labels = Records(readers_of(records.log, chosen[labels != _UNKNOWN])), labels[labels != _UNKNOWN]
    attacker, defended = _Attacker.fit(rows := _rows(records), labels), {}
    weights, _ = _regress(normalize(rows), labels)
    for setting in blurme.SETTINGS:
        blurred = _rows(Records(blurme.blurred(records, weights, labels, setting, rng)))
        defended[setting] = attacker.auc(blurred), _Attacker.fit(blurred, labels).auc(blurred)
    return attacker.aucs(rows), len(labels), defended


def _best(defended: _Defended) -> blurme.Setting:
    """An attacker who is always wrong has only to say the opposite."""
    return min(defended, key=lambda setting: max(abs(figure.value - 0.5) for figure in defended[setting]))


def _regress(rows: sparse.csr_array, labels: NDArray[np.intp]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Weights and an offset for each value against the rest."""
    is_binary = labels.max() == 1
    values = [0] if is_binary else range(labels.max() + 1)
    rows = sparse.csr_array((rows.data, rows.indices.astype(np.int32), rows.indptr.astype(np.int32)), rows.shape)
    fits = [LogisticRegression(alpha=1 / _C, solver="newton-cg").fit(rows, labels == at) for at in values]
    weights, offsets = np.vstack([fit.coef_ for fit in fits]), np.hstack([fit.intercept_ for fit in fits])
    return (np.vstack([weights, -weights]), np.hstack([offsets, -offsets])) if is_binary else (weights, offsets)


def _rows(records: Records) -> sparse.csr_array:
    """An item with no rating, or with one of zero or less, must still differ from one never seen."""
    if (ratings := records.log.ratings) is None or np.isnan(ratings).all():
        return records.matrix()
    lowest = np.nanmin(ratings)
    return records.matrix(np.nan_to_num(ratings, nan=float(np.nanmean(ratings))) + (0 if lowest > 0 else 1 - lowest))


def _readers_labels(records: Records, ids: Column, attribute: Column) -> NDArray[np.intp]:
    places = places_among(records.log.user_ids, ids.cells())
    if (places < 0).all():
        raise CannotRunError("No id in the table of people is a reader of the log.")
    return np.append(_labels(attribute.cells()), _UNKNOWN)[places]


def _labels(cells: pl.Series) -> NDArray[np.intp]:
    """Numbers with many values are cut at their median."""
    numbers = cells.cast(pl.Float64, strict=False).fill_nan(None)
    if numbers.drop_nulls().n_unique() > _MOST_VALUES and (numbers.is_not_null() | is_missing(cells)).all():
        middle = numbers.median()
        cells = (numbers >= middle if middle == numbers.max() else numbers > middle).cast(pl.String)
    return cells.str.to_lowercase().rank("dense").fill_null(0).to_numpy().astype(np.intp) - 1


def _classes(labels: NDArray[np.intp]) -> NDArray[np.intp]:
    """The commonest values, numbered from 0. People with any other are left out."""
    counts = np.bincount(labels[labels != _UNKNOWN])
    kept = np.argsort(-counts, kind="stable")[:_MOST_VALUES]
    if len(kept := kept[counts[kept] >= _FEWEST]) < 2:
        raise CannotRunError(f"It needs two values of the attribute with at least {_FEWEST} people each.")
    numbers = np.full(len(counts) + 1, _UNKNOWN)
    numbers[kept] = np.arange(len(kept))
    return numbers[labels]
