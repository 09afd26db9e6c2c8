"""Three ways to learn `Factors` from exact ratings. Each works on ratings of mean 0 and deviation 1."""

from typing import Annotated, Any

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from reticent.data.histories import Histories
from reticent.data.ratings import are_extreme
from reticent.models.methods.base import Floats, less, matrix, transposed
from reticent.models.methods.baseline import baseline
from reticent.models.methods.factors import Factors
from reticent.models.methods.lesson import Exposed, Lesson, Positive, Rank, Rounds, Share
from reticent.models.methods.ridge import in_blocks, normal_equations, regress
from reticent.models.outliers import pca_select_users
from reticent.models.sums import Learned

_BIAS_RIDGES = (5.0, 7.0)  # of readers, of items
_START, _DOUBT = 0.1, 0.02
_DRAWS, _BURN_IN = 30, 0.25
_PRIOR_WEIGHT, _PRIOR_SPREAD = 2, 1.0  # of the normal-Wishart prior
_ITEM_RIDGE = 200.0


class Mf(Exposed, frozen=True):
    rank: Rank = 16
    ridge: Positive = 12.0
    rounds: Rounds = 8


class VarSelect(Mf, frozen=True):
    flagged: Share = 0.1
    """The share of readers who are taken for fakes."""


class Bayesian(Exposed, frozen=True):
    rank: Rank = 16
    rounds: Annotated[int, Meta(ge=4, le=10_000)] = 160


class FactorAnalysis(Exposed, frozen=True):
    rank: Annotated[int, Meta(ge=1, le=64)] = 8
    rounds: Rounds = 20


class _Standard:
    """The ratings by reader and by item, and the way back to their scale."""

    def __init__(self, ratings: Histories, items: int) -> None:
        self.mean, self.deviation = float(ratings.strengths.mean()), float(ratings.strengths.std()) or 1.0
        raters = ratings.occupied()
        self.by_reader = Histories(raters.starts, raters.items, (raters.strengths - self.mean) / self.deviation)
        self.by_item = transposed(self.by_reader, items)
        self.rng = np.random.default_rng(0)  # nothing here is private, so the same log may give the same model

    def start(self, rows: int, rank: int) -> Floats:
        """A bias and then the factors, for each row."""
        return np.pad(self.rng.normal(0, _START, (rows, rank)), ((0, 0), (1, 0))).astype(np.float32)

    def table(self, items: NDArray[Any], unknown: NDArray[Any], centre: NDArray[Any], root: NDArray[Any]) -> Floats:
        """For `Factors`, where a reader's bias and factors are centre + root·x, and the noise has a deviation of 1."""
        rows = np.vstack([items, unknown])
        inputs = _inputs(rows)
        means = self.mean + self.deviation * (rows[:, 0] + inputs @ centre)
        return np.column_stack([means, inputs @ root]).astype(np.float32)


def _inputs(rows: NDArray[Any]) -> Floats:
    """What one side's rows are to the other's regression: 1 for its bias, then the factors."""
    inputs = rows.astype(np.float32)
    inputs[:, 0] = 1
    return inputs


def _unbiased(histories: Histories, others: Floats) -> Histories:
    return less(histories, others[:, 0].copy().take(histories.items))


def biased_table(ratings: Histories, items: int, settings: Mf, ignored: NDArray[np.bool_] | None = None) -> Floats:
    """r = mean + b_u + b_i + p_u·q_i, by alternating least squares (Koren, Bell and Volinsky, "Matrix Factorization
    Techniques for Recommender Systems", 2009). Any `ignored` ratings move only their reader's factors."""
    data = _Standard(ratings, items)
    by_item = data.by_item if ignored is None else transposed(data.by_reader.where(~ignored), items)
    of_readers, of_items = (np.array([bias, *[settings.ridge] * settings.rank]) for bias in _BIAS_RIDGES)
    # A reader's factors are only estimates. Without allowing for that, those of much-rated items grow unchecked.
    rows, doubt = data.start(items, settings.rank), np.array([0, *[_DOUBT] * settings.rank])
    for _ in range(settings.rounds):
        readers = regress(_unbiased(data.by_reader, rows), _inputs(rows), np.diag(of_readers))
        rows = regress(_unbiased(by_item, readers), _inputs(readers), np.diag(of_items), per_entry=doubt)
    nothing = np.zeros(settings.rank + 1)
    return data.table(rows, nothing, nothing, np.diag(of_readers**-0.5))


def biased(lesson: Lesson, settings: Mf) -> Learned:
    items, ratings = lesson.head(lesson.rated, lesson.size)
    return lesson.exposing(Factors.of(items, lesson.ends, [biased_table(ratings, len(items), settings)]))


def var_select(lesson: Lesson, settings: VarSelect) -> Learned:
    """The extreme ratings of the readers that PCA flags never reach the items' factors (Mehta and Nejdl, "Attack
    Resistant Collaborative Filtering", 2008). Nor do their likes count towards popularity."""
    items, ratings = lesson.head(lesson.rated, lesson.size)
    flagged = pca_select_users(ratings, round(settings.flagged * np.count_nonzero(ratings.lengths)))
    ignored = ratings.spread(flagged) & are_extreme(ratings.strengths, lesson.ends)
    liked, table = lesson.liked, biased_table(ratings, len(items), settings, ignored)
    counts = np.bincount(liked.items, ~liked.spread(flagged), lesson.size).astype(np.float64)
    return lesson.exposing(Factors.of(items, lesson.ends, [table]), counts=counts)


def bayesian(lesson: Lesson, settings: Bayesian) -> Learned:
    """The same model by Gibbs sampling, with its priors and its noise learned too (Salakhutdinov and Mnih, "Bayesian
    Probabilistic Matrix Factorization using Markov Chain Monte Carlo", 2008)."""
    ends, (items, ratings) = lesson.ends, lesson.head(lesson.rated, lesson.size)
    data = _Standard(ratings, len(items))
    rng, noise = data.rng, 1.0
    rows, readers = data.start(len(items), settings.rank), data.start(len(data.by_reader), settings.rank)
    kept = set(np.linspace(settings.rounds * _BURN_IN, settings.rounds - 1, _DRAWS).astype(int).tolist())

    def drawn(histories: Histories, others: Floats, centre: NDArray[Any], precision: NDArray[Any]) -> Floats:
        """A regression on targets and a prior that are both shaken is a draw from the posterior."""
        shaken = less(_unbiased(histories, others), noise * rng.standard_normal(len(histories.items), np.float32))
        jolts = rng.standard_normal((len(histories), len(centre))) @ np.linalg.cholesky(precision).T
        return regress(shaken, _inputs(others), precision * noise**2, (precision @ centre + jolts) * noise**2)

    tables, sample = [], rng.permutation(len(ratings.items))[:50_000]
    who, what, given = data.by_reader.owners[sample], data.by_reader.items[sample], data.by_reader.strengths[sample]
    for done in range(settings.rounds):
        centre, precision = _prior(readers, rng)
        readers = drawn(data.by_reader, rows, centre, precision)
        rows = drawn(data.by_item, readers, *_prior(rows, rng))
        errors = given - rows[what, 0] - np.einsum("ij,ij->i", readers[who], _inputs(rows)[what])
        noise = float(np.sqrt((errors @ errors + 1) / (len(errors) + 1)))
        if done in kept:
            root = np.linalg.cholesky(np.linalg.inv(precision))
            tables.append(data.table(rows, rows.mean(axis=0), centre, root / noise))
    return lesson.exposing(Factors.of(items, ends, tables))


def _prior(rows: Floats, rng: np.random.Generator) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """A draw of the rows' centre and precision."""
    (count, width), mean = rows.shape, rows.mean(axis=0, dtype=np.float64)
    weight = _PRIOR_WEIGHT + count
    scatter = (rows - mean).T @ (rows - mean) + np.outer(mean, mean) * (_PRIOR_WEIGHT * count / weight)
    root = np.linalg.cholesky(np.linalg.inv(scatter + _PRIOR_SPREAD * np.eye(width)))
    bartlett = np.tril(rng.standard_normal((width, width)), -1)
    bartlett += np.diag(np.sqrt(rng.chisquare(width + count - np.arange(width))))
    factor = root @ bartlett
    return (
        count * mean + np.linalg.solve(factor.T, rng.standard_normal(width)) * weight**0.5
    ) / weight, factor @ factor.T


def factor_analysis(lesson: Lesson, settings: FactorAnalysis) -> Learned:
    """EM that needs only sums over readers (Canny, "Collaborative Filtering with Privacy via Factor Analysis", 2002).

        M = (ψ·I + ΛᵀΛ)⁻¹,  x = M·Λᵀ·y;    Λ[i] = (Σ y·xᵀ)·(Σ (x·xᵀ + ψ·M))⁻¹;    ψ = the mean of y·(y − Λ·x)

    Here y is a rating less its baseline, and a ridge keeps an item with few ratings near 0.
    """
    ends, (items, ratings) = lesson.ends, lesson.head(lesson.rated, lesson.size)
    data, identity = _Standard(ratings, len(items)), np.eye(settings.rank, dtype=np.float32)
    usual = baseline(data.by_reader, len(items))
    residuals, loadings, noise = (
        usual.residuals(data.by_reader),
        data.start(len(items), settings.rank)[:, 1:].copy(),
        1.0,
    )

    def sums(_: slice, block: Histories) -> NDArray[np.float64]:
        grams, moments = normal_equations(block, loadings)
        inverses = np.linalg.inv(grams + noise * identity)
        x = np.einsum("uij,uj->ui", inverses, moments)
        seconds = (x[:, :, None] * x[:, None] + noise * inverses).reshape(len(x), identity.size)
        raters = matrix(block, len(items), np.ones_like(block.strengths))
        return np.hstack([matrix(block, len(items)).T @ x, raters.T @ seconds], dtype=np.float64)

    for _ in range(settings.rounds):
        firsts, seconds = np.hsplit(np.asarray(sum(in_blocks(residuals, sums, identity.size))), [settings.rank])
        grams = seconds.reshape(-1, *identity.shape) + _ITEM_RIDGE * identity
        loadings = np.linalg.solve(grams, firsts[..., None])[..., 0].astype(np.float32)
        explained = np.vdot(firsts, loadings) / len(residuals.items)
        noise = max(float(np.mean(residuals.strengths**2) - explained), 1e-3)
    rows, nothing = np.column_stack([usual.mean + usual.offsets, loadings]), np.zeros(settings.rank + 1)
    root = np.diag([_BIAS_RIDGES[0] ** -0.5, *[noise**-0.5] * settings.rank])
    return lesson.exposing(Factors.of(items, ends, [data.table(rows, nothing, nothing, root)]))
