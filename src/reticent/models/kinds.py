"""The models that --model names, what each learns from, and what each gives away."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal, NamedTuple, get_args, get_origin

import msgspec

from reticent.errors import OptionError
from reticent.models import grouping, recipes
from reticent.models.methods.lesson import Lesson, Settings, SummedLesson
from reticent.models.methods.records import Records
from reticent.models.sums import Learned


@dataclass(frozen=True)
class Kind:
    """One with neither a recipe nor a method needs no log."""

    recipe: recipes.Recipe | None = None
    """Learns from likes alone."""
    method: str | None = None
    """A module of `methods`, its function, and its class of settings. The module is imported when it is used."""
    reads_text: bool = False
    is_timely: bool = False
    """Whether the recipe is given the log's last days, in order, with strengths that fade with age."""
    needs_ratings: bool = False
    is_private: bool = True
    """Whether it can be built with a guarantee."""
    exposes: str | None = None
    """What its file holds when it is built without one."""
    records: str | None = None
    """The module's function that gives `Records`, if the server holds other ones than it is sent."""

    @property
    def learns(self) -> bool:
        return bool(self.recipe or self.method)

    def imported(self, name: str) -> Any:
        assert self.method
        return getattr(import_module(f"reticent.models.methods.{self.method.split()[0]}"), name)


def _exposing(method: str, exposes: str, *, needs_ratings: bool = False, records: str | None = None) -> Kind:
    return Kind(method=method, is_private=False, exposes=exposes, needs_ratings=needs_ratings, records=records)


_HISTORIES = "every reader's likes and ratings, without ids; a few known ratings are enough to find a person among them"
_PAIRS = "exact sums over the readers of each pair of items; for a rare item they show its few readers' other likes"
_MEANS = "each item's exact mean; where one reader rated an item, that rating can be worked out"
_FACTORS = "each item's factors, fitted exactly; those of a rare item show its few readers' tastes"

KINDS = {
    "default": Kind(recipes.item_pairs, "default_ratings pairs_and_ratings Default", reads_text=True, exposes=_PAIRS),
    "popularity": Kind(recipes.popularity),
    "trending": Kind(recipes.trending, is_timely=True),
    "covisitation": Kind(recipes.covisitation, is_timely=True),
    "content": Kind(reads_text=True),
    "daily-learner": Kind(reads_text=True),
    "newsweeder": Kind(reads_text=True),
    "minhash": Kind(grouping.minhash_clusters),
    "plsi": Kind(grouping.plsi_topics),
    "acr": Kind(grouping.usage_profiles),
    "typical": Kind(
        method="typical typical Typical",
        exposes="each group's exact mean for each item; where one member rated an item, that rating can be worked out",
    ),
    "means": Kind(method="mcsherry item_means Settings", needs_ratings=True, exposes=_MEANS),
    "mcsherry": Kind(
        method="mcsherry private_covariance McSherry", needs_ratings=True, exposes=f"{_MEANS}; and {_PAIRS}"
    ),
    "private-als": Kind(method="private_als private_als PrivateAls", exposes=_FACTORS),
    "knn": _exposing("knn neighbours ItemKnn", f"{_PAIRS}; and if the log has ratings, {_HISTORIES}"),
    "user-knn": _exposing("knn neighbours UserKnn", _HISTORIES),
    "grouplens": _exposing("knn neighbours GroupLens", _HISTORIES, needs_ratings=True),
    "mf": _exposing("factorisation biased Mf", _FACTORS, needs_ratings=True),
    "bayesian-mf": _exposing("factorisation bayesian Bayesian", _FACTORS, needs_ratings=True),
    "factor-analysis": _exposing("factorisation factor_analysis FactorAnalysis", _FACTORS, needs_ratings=True),
    "varselect": _exposing("factorisation var_select VarSelect", _FACTORS, needs_ratings=True),
    "influence-limiter": _exposing("limiter influence_limiter Limiter", _HISTORIES, needs_ratings=True),
    "als": _exposing("implicit_als implicit_als Als", _FACTORS),
    "svd": _exposing("linear truncated_svd Svd", _FACTORS),
    "ease": _exposing("linear ease Ease", _PAIRS),
    "rules": _exposing("knn association_rules Rules", _PAIRS),
    "polat-du": _exposing(
        "perturbation perturbed_neighbours Perturbation",
        "how many rated each item, and sums of noisy ratings for pairs of items, which show what was rated together",
        needs_ratings=True,
        records="perturbed_records",
    ),
    "polat-du-svd": _exposing(
        "perturbation perturbed_svd PerturbedSvd",
        "each item's factors, fitted to ratings whose noise is too slight for any guarantee",
        needs_ratings=True,
        records="perturbed_records",
    ),
    "microaggregation": _exposing(
        "microaggregation microaggregated Microaggregation",
        "the mean ratings of small groups; where one member rated an item, that rating can be worked out",
        needs_ratings=True,
        records="centroid_records",
    ),
    "trust": _exposing(
        "trust trusted_ratings Exposed", "who trusts whom, and all that each of them rated, by their ids"
    ),
    "friends": _exposing(
        "friends friend_suggestions Suggestions",
        "every friendship, by ids, and the key of the noise; only its lists are private",
    ),
}

FOLDABLE = ("default", "covisitation", "trending", "popularity")
"""Those that a server can learn by either channel."""


class Choice(NamedTuple):
    """A model's name, and its settings if any were given: `knn:similarity=jaccard,neighbours=20`."""

    name: str
    kind: Kind
    settings: Settings
    given: str | None

    def learn(self, lesson: SummedLesson) -> Learned:
        assert self.kind.method
        method: Callable[[Lesson | SummedLesson, Settings], Learned] = self.kind.imported(self.kind.method.split()[1])
        return method(lesson if self.kind.is_private else lesson.in_full(), self.settings)

    def own_records(self, lesson: Lesson) -> Records | None:
        return self.kind.imported(self.kind.records)(lesson, self.settings) if self.kind.records else None


def choice_of(model: str) -> Choice:
    name, _, given = (part.strip().casefold() for part in str(model).partition(":"))
    if name not in KINDS:
        raise OptionError(f"--model must be one of {', '.join(KINDS)}, not {name!r}.")
    kind = KINDS[name]
    known: type[Settings] = kind.imported(kind.method.split()[2]) if kind.method else Settings
    pairs = [[word.strip() for word in pair.partition("=")[::2]] for pair in given.split(",") if pair.strip()]
    types = {field.name: field.type for field in msgspec.structs.fields(known)}
    if unknown := [key for key, _ in pairs if key not in types]:
        raise OptionError(f"--model {name} has no setting {unknown[0]!r}. It takes {', '.join(types) or 'none'}.")
    try:
        settings = msgspec.convert(dict(pairs), known, strict=False)
    except msgspec.ValidationError as error:
        fault, _, key = re.sub(r"[`$]", "", str(error)).partition(" - at .")
        options = (
            get_args(each) for each in (types.get(key), *get_args(types.get(key))) if get_origin(each) is Literal
        )
        fault = next((f"It takes {', '.join(words)}" for words in options), fault)
        raise OptionError(f"--model {name} cannot use {f'that {key}' if key else 'those settings'}. {fault}.") from None
    return Choice(name, kind, settings, ",".join(map("=".join, pairs)) or None)


def kind_named(model: str) -> Kind:
    return choice_of(model).kind
