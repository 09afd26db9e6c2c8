"""A model as its user holds it."""

import operator
import time
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, cast, overload

import numpy as np

from reticent.data.likes import RatingScale
from reticent.data.options import ReadOptions, read_and_catalog_options, read_options
from reticent.errors import OptionError
from reticent.files import FilePath, replacing
from reticent.models import file
from reticent.models.contents import Contents
from reticent.models.neighbours import NOTHING, Neighbours
from reticent.models.ranking import BECAUSE, LinkRanker, Ranked, Ranker, Scorer, ScoreRanker
from reticent.models.request import Filter, History, Id, Ids, id_text, number_of, query_of
from reticent.models.scorers import scorer_for
from reticent.progress import Reporter

if TYPE_CHECKING:
    import polars as pl
    from pyspark.sql import DataFrame as SparkFrame

    from reticent.data.catalog import CatalogSource
    from reticent.data.interactions import Interactions, Source

LINKS_ALONE = 1e-3  # as the weight of popularity, this only orders the items that no link reaches
_RANKERS_KEPT = 16
_EVERYTHING = Filter()


class Recommendation(NamedTuple):
    item: str
    score: float
    reason: str
    """"because you read X", or else a word such as "popular"."""
    title: str | None = None

    def __repr__(self) -> str:
        return f"Recommendation(item={self.item!r}, score={self.score:.4g})"  # the reason would quote the history


class Model:
    """Made by `reticent.build` or `reticent.load`. It never changes, and threads may share it."""

    def __init__(self, contents: Contents) -> None:
        self.contents = contents
        self._rankers: dict[tuple[Filter, int], Ranker] = {}

    def __repr__(self) -> str:
        privacy = "NOT private" if self.epsilon is None else f"ε={self.epsilon:g}, δ={self.delta:g}"
        return f"Model({self.contents.name!r}, {len(self.items):,} items, {privacy})"

    def __contains__(self, item: Id) -> bool:
        return number_of(id_text(item), self.contents.numbers) != NOTHING

    @cached_property
    def items(self) -> tuple[str, ...]:
        """Every item that the model knows."""
        return tuple(self.contents.items)

    @property
    def epsilon(self) -> float | None:
        """`None` for a model built without privacy. Likewise `delta`."""
        return self.contents.guarantee.epsilon if self.contents.guarantee else None

    @property
    def delta(self) -> float | None:
        return self.contents.guarantee.delta if self.contents.guarantee else None

    def save(self, path: FilePath) -> None:
        """Write the model file. Saving again costs no privacy: it is the same release."""
        with replacing(path) as out:
            out.write(file.encode(self.contents))

    def with_catalog(
        self, catalog: CatalogSource, *, embeddings: str | None = None, drop_unlisted: bool = False, **reading: Any
    ) -> Model:
        """The same model for just this catalogue's items, at no cost in privacy. To lose most of what was learned
        takes `drop_unlisted`. The `catalog_` options are those of `build`."""
        from reticent.data.catalog import read_catalog
        from reticent.models.listing import relisted

        newer = read_catalog(catalog, read_and_catalog_options(reading)[1])
        return Model(relisted(self.contents, newer, embeddings, may_drop=drop_unlisted))

    def recommend(
        self,
        history: History = (),
        n: int = 10,
        *,
        page: int = 1,
        allow: Ids | None = None,
        deny: Ids | None = None,
        categories: Ids | None = None,
        include_seen: bool = False,
        latest: Ids | None = None,
        now: float | None = None,
        reader: Id | None = None,
    ) -> list[Recommendation]:
        """The best `n` items for one reader, or fewer if no more are left.

        `history` is the items liked, or a mapping from each item to how much; 0 or less means seen and not liked.
        Items that the model does not know are passed over. `include_seen` lets liked items come back. `latest` is the
        reads of this sitting, oldest first, if not the end of the history. Items that have expired by `now`, in Unix
        seconds, are never listed. Only a social model has any use for the `reader`'s id.
        """
        ranks = page_ranks(n, page)
        query = query_of(history, latest, self.contents)
        if reader is not None:
            query = query._replace(people=np.array(self._person(reader), np.int32))
        ranked = self.ranker(allow, deny, categories, now).rank(query, ranks.stop, include_seen=include_seen)
        return self._listed(ranked, ranks, BECAUSE)

    def similar(
        self,
        item: Id,
        n: int = 10,
        *,
        page: int = 1,
        allow: Ids | None = None,
        deny: Ids | None = None,
        categories: Ids | None = None,
    ) -> list[Recommendation]:
        """What is like `item`, or is liked by its readers more than by others. Failing that, what is popular."""
        ranks = page_ranks(n, page)
        ranker = self.ranker(allow, deny, categories)
        ranked = ranker.rank(query_of([item], None, self.contents), ranks.stop, popularity_weight=LINKS_ALONE)
        return self._listed(ranked, ranks, "similar to ")

    @overload
    def recommend_all(self, histories: SparkFrame, n: int = 10, **options: Any) -> SparkFrame: ...
    @overload
    def recommend_all(self, histories: Source, n: int = 10, **options: Any) -> pl.DataFrame: ...
    def recommend_all(self, histories: Source, n: int = 10, **options: Any) -> pl.DataFrame | SparkFrame:
        """`recommend` for every reader of a log, as a table of user, item, rank, score and reason.

        It takes the options of `recommend`, and those of `reticent.build` that say how to read a log. A Spark
        DataFrame is ranked on its cluster, and gives another.
        """
        import polars as pl

        from reticent.data.sources import is_on_spark

        if is_on_spark(histories):
            from reticent.models.spark_lists import as_frame, lists_on_spark

            session = cast("SparkFrame", histories).sparkSession
            return as_frame(session, lists_on_spark(session, self, histories, n, **options))
        return pl.concat(self.recommend_in_parts(histories, n, **options))

    def recommend_in_parts(
        self,
        histories: Source,
        n: int = 10,
        *,
        page: int = 1,
        allow: Ids | None = None,
        deny: Ids | None = None,
        categories: Ids | None = None,
        include_seen: bool = False,
        rating_scale: tuple[float, float] | None = None,
        quiet: bool = False,
        **reading: Any,
    ) -> Iterator[pl.DataFrame]:
        """`recommend_all` in tables of about a million rows, for results that should not be held in memory."""
        from reticent.models.batch import histories_for, scale_for, tables

        ranks, ranker, reporter = page_ranks(n, page), self.ranker(allow, deny, categories), Reporter(quiet)
        log = self._read(histories, read_options(reading), reporter)
        known = histories_for(
            self.contents, log, scale_for(self.contents, log, RatingScale.given(rating_scale)), reporter
        )
        return tables(self.contents, log.user_ids, known, ranker, ranks, include_seen, reporter)

    def predict(self, ratings: History, items: Ids, *, reader: Id | None = None) -> list[float]:
        """The rating that one reader would give each of `items`, from a mapping of the items they rated to the ratings.

        A model that predicts no ratings takes a history as `recommend` does, and gives the scores that it ranks by.
        """
        from reticent.models.predicting import for_one

        return for_one(self.contents, self.ranker(), ratings, items, self._person(reader))

    def predict_all(
        self,
        histories: Source,
        pairs: Source,
        *,
        rating_scale: tuple[float, float] | None = None,
        quiet: bool = False,
        **reading: Any,
    ) -> pl.DataFrame:
        """`predict` for each row of `pairs`, in their order, as a table of user, item and prediction.

        It takes the options of `reticent.build` that say how to read a log.
        """
        from reticent.data.pairs import read_pairs
        from reticent.models.predicting import predictions

        options, reporter = read_options(reading), Reporter(quiet)
        log, asked = self._read(histories, options, reporter), read_pairs(pairs, options)
        reporter.notes(f"Pairs: {note}" for note in asked.notes)
        with reporter.working("Predicting"):
            return predictions(self.contents, self.ranker(), log, asked, RatingScale.given(rating_scale), reporter)

    def ranker(
        self, allow: Ids | None = None, deny: Ids | None = None, categories: Ids | None = None, now: float | None = None
    ) -> Ranker:
        """The ranking over item numbers that lies beneath the methods above."""
        wanted = (
            _EVERYTHING if allow is None and deny is None and categories is None else Filter.of(allow, deny, categories)
        )
        now = time.time() if now is None else now
        if (ranker := self._rankers.get(key := (wanted, bisect_right(self._expiries, now)))) is None:
            if len(self._rankers) >= _RANKERS_KEPT:
                self._rankers.clear()
            allowed = wanted.passes(self.contents) & (self.contents.shown_until > now)
            ranker = ScoreRanker(self._scorer, allowed) if self._scorer else LinkRanker(self._neighbours, allowed)
            self._rankers[key] = ranker
        return ranker

    @cached_property
    def _expiries(self) -> list[float]:
        return list(np.unique(self.contents.shown_until).tolist())

    @cached_property
    def _neighbours(self) -> Neighbours:
        return Neighbours(self.contents.popularity, self.contents.links, self.contents.follows)

    @cached_property
    def _scorer(self) -> Scorer | None:
        return scorer_for(self.contents, self._neighbours)

    def _read(self, histories: Source, options: ReadOptions, reporter: Reporter) -> Interactions:
        from reticent.data.interactions import read_interactions, unprotected

        log = unprotected(read_interactions(histories, options, want_time=self.contents.reads_order))
        reporter.notes(log.notes)
        return log

    def _person(self, reader: Id | None) -> int:
        return NOTHING if reader is None else self.contents.person_numbers.get(id_text(reader), NOTHING)

    def _listed(self, ranked: Ranked, ranks: range, relation: str) -> list[Recommendation]:
        items, titles, names = self.contents.items, self.contents.titles, self.contents.names
        rows = zip(ranked.items.tolist(), ranked.scores.tolist(), ranked.causes.tolist(), strict=True)
        return [
            Recommendation(
                items[item],
                score,
                self.contents.plain_reason if cause == NOTHING else relation + names[cause],
                titles[item] if titles else None,
            )
            for item, score, cause in rows
            if item != NOTHING
        ][ranks.start :]


def page_ranks(n: int, page: int) -> range:
    """The places, from 0, that make up a page."""
    try:
        if operator.index(n) > 0 and operator.index(page) > 0:
            return range((page - 1) * n, page * n)
    except TypeError:
        pass
    raise OptionError("-n and --page must be whole numbers of at least 1.")
