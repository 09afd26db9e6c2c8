"""From a catalogue's text and labels to TF-IDF vectors, with no dictionary or word list for any one language."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from reticent.data.catalog import Catalog
from reticent.data.ids import factorize
from reticent.models.features import MAX_TERMS, Words
from reticent.parallel import ordered_map

TERMS_PER_ITEM = 32
CHARACTERS_READ = 2000
"""Of each item's text, whose opening says most about it."""

_ITEMS_PER_STEP = 5000
_STEM_LETTERS = 7  # most languages inflect at the end of a word
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_TOKEN = rf"[{_UNSPACED}]|[\w--_{_UNSPACED}]{{2,}}"
_TITLE, _TEXT, _LABEL = 1.0, 0.3, 1.7  # what one occurrence adds to a term's squared weight
_LABEL_MARK, _LABEL_PRIORITY = "#", 10  # a category is common, and would lose its place to any rare word

type _Counts = sparse.csr_array[np.float32, tuple[int, int]]


class _Counted(NamedTuple):
    """A row for each of some items, and a column for each of `terms`."""

    counts: _Counts
    terms: pl.Series


def words_of(catalog: Catalog) -> Words | None:
    """`None` if no two items have anything in common."""
    details, steps = catalog.details, range(0, len(catalog.ids), _ITEMS_PER_STEP)
    if not (steps and (catalog.titles or catalog.texts or catalog.categories or details.tags or details.publishers)):
        return None
    parts = list(ordered_map(partial(_counted, catalog), (slice(first, first + _ITEMS_PER_STEP) for first in steps)))
    terms, codes = factorize(pl.concat([part.terms for part in parts]))
    columns = np.split(codes, np.cumsum([len(part.terms) for part in parts[:-1]]))
    uses = np.zeros(len(terms), np.int64)
    for part, own in zip(parts, columns, strict=True):
        uses[own] += np.bincount(part.counts.indices, minlength=len(own))
    shared = np.argsort(-uses, kind="stable")[: min(int(np.count_nonzero(uses > 1)), MAX_TERMS)]
    if not len(shared):
        return None
    numbers = np.zeros(len(terms), np.uint16)
    numbers[shared] = np.arange(1, len(shared) + 1)
    rarity = np.log((len(catalog.ids) + 1) / uses, dtype=np.float32)
    priority = np.where(terms.str.starts_with(_LABEL_MARK), _LABEL_PRIORITY, 1).astype(np.float32)

    def strongest(step: int) -> Words:
        own = columns[step]
        return _strongest(parts[step].counts, numbers[own], rarity[own], priority[own])

    rows = list(ordered_map(strongest, range(len(parts))))
    kept, weights = np.vstack([row.terms for row in rows]), np.vstack([row.weights for row in rows])
    width = int(np.count_nonzero(kept, axis=1).max())
    renumbered = (np.cumsum(np.bincount(np.append(kept, 0)) > 0) - 1).astype(np.uint16)
    return Words(renumbered[kept[:, :width]], weights[:, :width])


def _counted(catalog: Catalog, some: slice) -> _Counted:
    """Texts are only cut at their spaces. All else is done once for each distinct piece."""
    fields = list(_fields(catalog, some))
    terms, codes = factorize(pl.concat([found["term"] for _, found in fields]))
    products = []
    for pieces, found in fields:
        own, codes = codes[: len(found)], codes[len(found) :]
        entries = (np.ones(len(own), np.float32), (found["piece"].to_numpy(), own))
        products.append(pieces @ sparse.csr_array(entries, (pieces.shape[1], len(terms))))
    return _Counted(sum(products[1:], products[0]), terms)


def _fields(catalog: Catalog, some: slice) -> Iterator[tuple[_Counts, pl.DataFrame]]:
    """For each, how much of each piece every item has, and the pieces' terms."""
    for texts, count in ((catalog.titles, _TITLE), (catalog.texts, _TEXT)):
        if texts:
            yield _cut(texts[some], " ", count, _word_terms)
    for lists in filter(None, (catalog.categories, catalog.details.tags)):
        yield _cut(["\0".join(names) for names in lists[some]], "\0", _LABEL, _label_terms)
    if catalog.details.publishers:
        yield _cut(catalog.details.publishers[some], "\0", _LABEL, _label_terms)


def _cut(
    texts: Sequence[str], separator: str, count: float, terms_of: Callable[[pl.DataFrame], pl.DataFrame]
) -> tuple[_Counts, pl.DataFrame]:
    lists = pl.Series([text[:CHARACTERS_READ] for text in texts], dtype=pl.String).str.split(separator)
    distinct, codes = factorize(lists.explode())
    entries = (np.full(len(codes), count, np.float32), codes, np.append(0, np.cumsum(lists.list.len().to_numpy())))
    pieces = distinct.str.normalize("NFKC").str.to_lowercase().to_frame("term").with_row_index("piece")
    return sparse.csr_array(entries, (len(texts), len(distinct))), terms_of(pieces)


def _label_terms(pieces: pl.DataFrame) -> pl.DataFrame:
    return pieces.filter(pl.col("term") != "").with_columns(term=_LABEL_MARK + pl.col("term"))


def _word_terms(pieces: pl.DataFrame) -> pl.DataFrame:
    """Scripts without spaces give pairs of letters. A year also counts for the two decades that overlap on it."""
    token, following = pl.col("term"), pl.col("term").shift(-1)
    tokens = pieces.with_columns(token.str.extract_all(_TOKEN)).explode("term").drop_nulls()
    is_pair = (token.str.len_chars() == 1) & (following.str.len_chars() == 1) & (pl.col("piece").diff(-1) == 0)
    stems = pl.when(is_pair).then(token + following).otherwise(token.str.head(_STEM_LETTERS))
    years = tokens.filter(token.str.contains("^(19|20)[0-9][0-9]$"))
    spans = [pl.format("{}+{}", (token.cast(pl.Int32) + shift) // 10, pl.lit(shift)) for shift in (0, 5)]
    return pl.concat([tokens.with_columns(term=stems), *(years.with_columns(term=span) for span in spans)])


def _strongest(
    counts: _Counts, numbers: NDArray[np.uint16], rarity: NDArray[np.float32], priority: NDArray[np.float32]
) -> Words:
    """A term that no other item has is not stored, and still takes its part of the length. The terms that are kept
    share out all the rest, so that the cosine of two copies of a long text is 1."""
    lengths = np.diff(counts.indptr)
    is_entry = np.arange(max(lengths.max(), TERMS_PER_ITEM)) < lengths[:, None]
    energy, columns = np.zeros(is_entry.shape, np.float32), np.zeros(is_entry.shape, np.int32)
    energy[is_entry], columns[is_entry] = counts.data * rarity[counts.indices] ** 2, counts.indices
    terms, whole = np.append(numbers, np.uint16(0))[columns] * is_entry, energy.sum(axis=1, keepdims=True)
    energy *= terms > 0
    # Each key is a priority with its term in the low bits, so that copies of a text keep the same terms.
    keys = (energy * np.append(priority, np.float32(1))[columns]).view(np.uint32).astype(np.int64) << 16 | terms
    best = np.argpartition(keys, -TERMS_PER_ITEM)[:, -TERMS_PER_ITEM:]
    best = np.take_along_axis(best, np.argsort(np.take_along_axis(terms, best, 1) - np.uint16(1)), 1)  # zeros last
    kept = np.take_along_axis(energy, best, 1)
    shares = kept * energy.sum(axis=1, keepdims=True) / np.maximum(kept.sum(axis=1, keepdims=True) * whole, 1e-30)
    return Words(np.take_along_axis(terms, best, 1), np.rint(255 * np.sqrt(shares)).astype(np.uint8))
