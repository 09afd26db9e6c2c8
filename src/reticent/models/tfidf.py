"""From a catalogue's text and labels to TF-IDF vectors, with no dictionary or word list for any one language."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from reticent.data.catalog import Catalog
from reticent.models.features import MAX_TERMS, Words

TERMS_PER_ITEM = 32
CHARACTERS_READ = 2000
"""Of each item's text, whose opening says most about it."""

_ITEMS_PER_STEP = 10_000
_STEM_LETTERS = 7  # most languages inflect at the end of a word
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_TOKEN = rf"[{_UNSPACED}]|[\w--_{_UNSPACED}]{{2,}}"
_TITLE, _TEXT, _LABEL = 1.0, 0.3, 1.7  # what one occurrence adds to a term's squared weight


def words_of(catalog: Catalog) -> Words | None:
    """`None` if no two items have anything in common."""
    steps = range(0, len(catalog.ids), _ITEMS_PER_STEP)
    counted = [_counted(list(_occurrences(catalog, slice(first, first + _ITEMS_PER_STEP)))) for first in steps]
    if not any(map(len, counted)):
        return None
    usage = pl.concat(counted).group_by("term").len("uses").sort("uses", "term", descending=True)
    number = pl.int_range(1, pl.len() + 1)
    vocabulary = usage.select(
        "term",
        rarity=((len(catalog.ids) + 1) / pl.col("uses")).log().cast(pl.Float32),
        number=pl.when(pl.col("uses") > 1, number <= MAX_TERMS).then(number),
    )
    kept = pl.concat(_strongest(part.join(vocabulary, on="term")) for part in counted)
    if kept.is_empty():
        return None
    items, columns = kept["item"].to_numpy(), kept["column"].to_numpy()
    shape = (len(catalog.ids), int(columns.max()) + 1)
    terms, weights = np.zeros(shape, np.uint16), np.zeros(shape, np.uint8)
    terms[items, columns], weights[items, columns] = kept["number"].rank("dense").to_numpy(), kept["weight"].to_numpy()
    return Words(terms, weights)


def _occurrences(catalog: Catalog, some: slice) -> Iterator[pl.DataFrame]:
    """Tables of item, term and count."""
    items = pl.Series("item", range(len(catalog.ids))[some], pl.Int32)
    for texts, count in ((catalog.titles, _TITLE), (catalog.texts, _TEXT)):
        if texts:
            tokens = _folded(pl.Series(texts[some], dtype=pl.String).str.head(CHARACTERS_READ)).str.extract_all(_TOKEN)
            yield _terms(_one_each(items, tokens)).with_columns(count=count)
    labels = [
        ["\0".join(names) for names in lists[some]] for lists in (catalog.categories, catalog.details.tags) if lists
    ]
    for joined in filter(None, [*labels, (catalog.details.publishers or [])[some]]):
        names = _one_each(items, _folded(pl.Series(joined)).str.split("\0")).filter(pl.col("term") != "")
        yield names.with_columns(term="#" + pl.col("term"), count=_LABEL)


def _folded(texts: pl.Series) -> pl.Series:
    return texts.str.normalize("NFKC").str.to_lowercase()


def _one_each(items: pl.Series, lists: pl.Series) -> pl.DataFrame:
    return pl.DataFrame([items, lists.alias("term")]).explode("term").drop_nulls()


def _terms(tokens: pl.DataFrame) -> pl.DataFrame:
    """Scripts without spaces give pairs of letters. A year also counts for the two decades that overlap on it."""
    token, following = pl.col("term"), pl.col("term").shift(-1)
    is_pair = (token.str.len_chars() == 1) & (following.str.len_chars() == 1) & (pl.col("item").diff(-1) == 0)
    years = tokens.filter(token.str.contains("^(19|20)[0-9][0-9]$"))
    spans = [pl.format("{}+{}", (token.cast(pl.Int32) + shift) // 10, pl.lit(shift)) for shift in (0, 5)]
    stems = pl.when(is_pair).then(token + following).otherwise(token.str.head(_STEM_LETTERS))
    return pl.concat([tokens.with_columns(term=stems), *(years.with_columns(term=span) for span in spans)])


def _counted(occurrences: list[pl.DataFrame]) -> pl.DataFrame:
    if not occurrences:
        return pl.DataFrame()
    hashed = pl.concat(occurrences).with_columns(pl.col("term").hash(), is_label=pl.col("term").str.starts_with("#"))
    return hashed.group_by("item", "term").agg(pl.col("count").sum().cast(pl.Float32), pl.col("is_label").first())


def _strongest(entries: pl.DataFrame) -> pl.DataFrame:
    """A term that no other item has is not stored, and still takes its part of the length. The terms that are kept
    share out all the rest, so that the cosine of two copies of a long text is 1."""
    energy = pl.col("energy")
    entries = entries.with_columns(energy=pl.col("count") * pl.col("rarity") ** 2)
    shared = entries.with_columns(share=energy / energy.sum().over("item")).drop_nulls("number")
    priority = energy * (1 + 9 * pl.col("is_label"))  # a category is common, and would lose to any rare word
    column = pl.int_range(pl.len()).over("item").alias("column")
    kept = (
        shared.with_columns(pl.col("share").sum().over("item"))
        .sort("item", -priority, "number")
        .filter(column < TERMS_PER_ITEM)
        .sort("item", "number")
    )
    weight = 255 * (pl.col("share") * energy / energy.sum().over("item")).sqrt()
    return kept.select("item", "number", column, weight=weight.round().cast(pl.UInt8))
