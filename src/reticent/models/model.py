"""A model as its user holds it."""

import operator
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.data.options import read_options
from reticent.errors import OptionError
from reticent.files import FilePath, replacing
from reticent.models import file
from reticent.models.contents import Contents
from reticent.models.filters import Filter, Id, Ids, id_text, id_texts
from reticent.models.ranking import NOTHING, Ranked, Ranker
from reticent.progress import Reporter

if TYPE_CHECKING:
    import polars as pl

    from reticent.data.interactions import Source

_LINKS_ALONE = 1e-3  # as the weight of popularity, this only orders the items that no link reaches


class Recommendation(NamedTuple):
    item: str
    score: float
    reason: str
    """Either "because you read X" or "popular"."""
    title: str | None = None

    def __repr__(self) -> str:
        return f"Recommendation(item={self.item!r}, score={self.score:.4g})"  # the reason would quote the history


class Model:
    """Made by `reticent.build` or `reticent.load`. It never changes, and threads may share it."""

    def __init__(self, contents: Contents) -> None:
        self.contents = contents
        self._last_filtered: tuple[Filter, Ranker] | None = None

    def __repr__(self) -> str:
        privacy = "NOT private" if self.epsilon is None else f"ε={self.epsilon:g}, δ={self.delta:g}"
        return f"Model({self.contents.name!r}, {len(self.items):,} items, {privacy})"

    def __contains__(self, item: Id) -> bool:
        return id_text(item) in self.contents.numbers

    @property
    def items(self) -> list[str]:
        """Every item that can be recommended."""
        return self.contents.items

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

    def recommend(
        self,
        history: Ids | Mapping[Any, float] = (),
        n: int = 10,
        *,
        page: int = 1,
        allow: Ids | None = None,
        deny: Ids | None = None,
        categories: Ids | None = None,
        include_seen: bool = False,
    ) -> list[Recommendation]:
        """The best `n` items for one reader, or fewer if no more are left.

        `history` is the items liked, or a mapping from each item to how much; 0 or less means seen and not liked.
        Items that the model does not know are passed over. `include_seen` lets liked items come back.
        """
        ranks = _ranks(n, page)
        ranked = self.ranker(allow, deny, categories).rank(*self._row(history), ranks.stop, include_seen=include_seen)
        return self._listed(ranked, ranks, "because you read")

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
        """What the readers of `item` like more than others do. For an item that was not learned, what is popular."""
        ranks = _ranks(n, page)
        ranker = self.ranker(allow, deny, categories)
        ranked = ranker.rank(*self._row([item]), ranks.stop, popularity_weight=_LINKS_ALONE)
        return self._listed(ranked, ranks, "similar to")

    def recommend_all(self, histories: "Source", n: int = 10, **options: Any) -> "pl.DataFrame":
        """`recommend` for every reader of a log, as a table of user, item, rank, score and reason.

        It takes the options of `recommend`, and those of `reticent.build` that say how to read a log.
        """
        import polars as pl

        return pl.concat(self.recommend_in_parts(histories, n, **options))

    def recommend_in_parts(
        self,
        histories: "Source",
        n: int = 10,
        *,
        page: int = 1,
        allow: Ids | None = None,
        deny: Ids | None = None,
        categories: Ids | None = None,
        include_seen: bool = False,
        quiet: bool = False,
        **reading: Any,
    ) -> Iterator["pl.DataFrame"]:
        """`recommend_all` in tables of about a million rows, for results that should not be held in memory."""
        from reticent.data.interactions import read_interactions
        from reticent.models.batch import tables

        ranks, ranker, reporter = _ranks(n, page), self.ranker(allow, deny, categories), Reporter(quiet)
        log = read_interactions(histories, read_options(reading))
        reporter.notes(log.notes)
        return tables(self.contents, log, ranker, ranks, include_seen, reporter)

    def ranker(self, allow: Ids | None = None, deny: Ids | None = None, categories: Ids | None = None) -> Ranker:
        """The ranking over item numbers that lies beneath the methods above."""
        if allow is None and deny is None and categories is None:
            return self._unfiltered
        wanted, last = Filter.of(allow, deny, categories), self._last_filtered
        if last is None or last[0] != wanted:
            last = self._last_filtered = wanted, self._unfiltered.among(wanted.passes(self.contents))
        return last[1]

    @cached_property
    def _unfiltered(self) -> Ranker:
        return Ranker.of(self.contents.popularity, self.contents.links.dense())

    def _row(self, history: Ids | Mapping[Any, float]) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        """The known items in the model's order, as a batch has them, and their strengths."""
        numbers = self.contents.numbers
        if not isinstance(history, Mapping):
            known = sorted({numbers[item] for item in id_texts(history) if item in numbers})
            return np.array([known], np.intp), np.ones((1, len(known)), np.float32)
        try:
            given = {numbers.get(id_text(item), NOTHING): float(strength) for item, strength in history.items()}
        except (TypeError, ValueError):
            raise OptionError("A history given as a mapping must map ids to numbers.") from None
        if not all(abs(strength) < 1e38 for strength in given.values()):
            raise OptionError("Each strength in a history must be a finite number.")
        known = sorted(given.keys() - {NOTHING})
        return np.array([known], np.intp), np.array([[max(given[item], 0) for item in known]], np.float32)

    def _listed(self, ranked: Ranked, ranks: range, relation: str) -> list[Recommendation]:
        items, titles, reason = self.contents.items, self.contents.titles, self.contents.reason
        rows = zip(*(part[0, ranks.start :].tolist() for part in ranked), strict=True)
        return [
            Recommendation(items[item], score, reason(cause, relation), (titles[item] or None) if titles else None)
            for item, score, cause in rows
            if item != NOTHING
        ]


def _ranks(n: int, page: int) -> range:
    """The places, from 0, that make up a page."""
    try:
        if operator.index(n) > 0 and operator.index(page) > 0:
            return range((page - 1) * n, page * n)
    except TypeError:
        pass
    raise OptionError("-n and --page must be whole numbers of at least 1.")
