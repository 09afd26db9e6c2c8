"""What the cells of a table mean: levels of disclosure on some scale, or the attributes' own values."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass

import numpy as np
import polars as pl

from reticent.data.ids import Coded
from reticent.errors import DataError, OptionError
from reticent.exposure import words

_MAX_SPELLINGS = 60  # a column with more holds values
_MAX_GAP = 3  # a 9 among 0s and 1s is a code for something else


@dataclass(frozen=True)
class Scale:
    names: tuple[str, ...]
    """Of the levels, from 0, at which nobody sees the attribute."""
    ranks: Mapping[str, int]
    columns: frozenset[str] = frozenset()
    """Those that hold levels. The others hold values, which everyone sees."""


VALUES = Scale(("hidden", "shown"), {})


def find_scale(columns: Mapping[str, Coded], levels: Sequence[str] | None) -> Scale:
    """The vocabulary in which most columns are written. `levels` are the user's own words, lowest first."""
    tallies = {name: tally for name, column in columns.items() if (tally := _tally(column))}
    used = {name for name, column in columns.items() if name in tallies or len(column.values) > _MAX_SPELLINGS}

    def written_in(ranks: Mapping[str, int]) -> frozenset[str]:
        known = {name: sum(count for word, count in tally.items() if word in ranks) for name, tally in tallies.items()}
        return frozenset(name for name in tallies if 2 * known[name] > tallies[name].total())

    def seen(ranks: Mapping[str, int]) -> set[str]:
        return {word for name in written_in(ranks) for word in tallies[name] if word in ranks}

    def using(telling: Set[str]) -> frozenset[str]:
        """These hold levels however many of their other cells are wrong."""
        return frozenset(name for name, tally in tallies.items() if tally.keys() & telling)

    if levels is not None:
        ranks = {words.spelled(str(word)): rank for rank, word in enumerate(levels)}
        if isinstance(levels, str) or not 2 <= len(ranks) == len(levels) <= words.MAX_LEVEL + 1:
            raise OptionError(f"--levels takes 2 to {words.MAX_LEVEL + 1} different words, from hidden to public.")
        if not written_in(ranks):
            raise OptionError("No column is written in the words of --levels.")
        return Scale(tuple(map(str, levels)), ranks, written_in(ranks))

    if 2 * len(numeric := written_in(words.NUMBERS)) > len(used) and not seen(words.AUDIENCES) - {"hidden"}:
        top = 1
        for number in sorted({words.NUMBERS[word] for word in seen(words.NUMBERS)}):
            top = number if top < number <= top + _MAX_GAP + 1 else top
        ranks = {word: rank for word, rank in words.NUMBERS.items() if rank <= top}
        return Scale(VALUES.names if top == 1 else tuple(f"level {at}" for at in range(top + 1)), ranks, numeric)
    everyone = len(words.AUDIENCE_NAMES) - 1
    audiences = {word: everyone * rank for word, rank in words.FLAGS.items()} | words.AUDIENCES
    if (found := seen(words.AUDIENCES)) and (
        found & words.SURELY_AUDIENCES or 2 * len(written_in(audiences)) > len(used)
    ):
        # Among values, a column of yes and no is a value too.
        chosen = written_in(audiences if 2 * len(written_in(audiences)) > len(used) else words.AUDIENCES)
        return Scale(words.AUDIENCE_NAMES, audiences, chosen | using(words.SURELY_AUDIENCES - set(words.WITHHELD)))
    if 2 * len(written_in(words.ANSWERS)) > len(used) and len(answers := seen(words.ANSWERS)) > 1:
        by_rank = {words.ANSWERS[word]: word for word in sorted(answers, key=lambda word: (words.ANSWERS[word], word))}
        ranks = {word: list(by_rank).index(words.ANSWERS[word]) for word in answers}
        return Scale(tuple(by_rank.values()), ranks, using(answers))
    _refuse_unknown_scale(columns, list(tallies.values()), len(used))
    return VALUES


def _tally(column: Coded) -> Counter[str]:
    tally: Counter[str] = Counter()
    if len(column.values) <= _MAX_SPELLINGS:
        for cell, count in zip(column.values, np.bincount(column.codes), strict=True):
            if cell is not None:
                tally[words.spelled(cell)] += int(count)
    return tally


def _refuse_unknown_scale(columns: Mapping[str, Coded], tallies: list[Counter[str]], width: int) -> None:
    """Read as values, "hidden" in another language, or a visibility of 0.0, would count as disclosed."""
    cells = pl.concat([column.values for column in columns.values()]).drop_nulls()
    are_shares = len(cells) > 0 and cells.str.contains(r"^(0?[.,]\d+|0|1([.,]0+)?)$").all()
    columns_with = Counter(word for tally in tallies for word in tally)
    is_one_vocabulary = width == len(tallies) > 2 and 1 < len(columns_with) <= words.MAX_LEVEL + 1
    if are_shares or (is_one_vocabulary and 2 * sum(columns_with.values()) > width * len(columns_with)):
        raise DataError(
            "The columns seem to share one scale, which is neither whole numbers from 0 nor known words. "
            "List its steps from hidden to public with --levels, or say --values if each filled cell is disclosed."
        )
