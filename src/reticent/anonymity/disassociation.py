"""Disassociation of item sets (Terrovitis et al., 2012), for k^m-anonymity.

Like sets form clusters. A cluster's items are parted into chunks in which every combination of up to m items that
occurs does so at least k times, and no record is linked across chunks. Rarer items are listed for the whole cluster.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import polars as pl

from reticent.data.people import Column
from reticent.errors import DataError, OptionError

MOST_KNOWN = 4
_CLUSTER = 20  # times k, in records
_SCHEMA = {"cluster": pl.Int64, "people": pl.Int64, "chunk": pl.Int64, "record": pl.Int64, "item": pl.Int64}


def disassociate(items: Column, people: Column | None, k: int, known: int, random: np.random.Generator) -> pl.DataFrame:
    """A row for each item of each record. A cell has | between its items, and with no `people` it is a whole set."""
    if known > MOST_KNOWN:
        raise OptionError(f"--known can be at most {MOST_KNOWN}.")
    rows = _holdings(items, people)
    names = rows["item"].value_counts().sort("count", "item", descending=True)["item"]
    ranked = rows.join(names.to_frame().with_row_index("rank"), on="item")
    # In this order, sets that share the commonest items are together, as if split by those one after the other.
    records = sorted(ranked.group_by("person").agg(pl.col("rank").sort())["rank"].to_list())
    if len(records) < k:
        raise OptionError(f"k = {k:,} cannot be met: there are only {len(records):,} item sets.")

    released: list[tuple[int, int, int | None, int | None, int]] = []
    for cluster, places in enumerate(
        np.array_split(np.arange(len(records)), max(len(records) // (_CLUSTER * k), 1)), 1
    ):
        holders: defaultdict[int, int] = defaultdict(int)
        for bit, place in enumerate(random.permutation(places).tolist()):
            for item in records[place]:
                holders[item] |= 1 << bit
        chunks = _chunks(holders, len(places), k, known)
        for number, chunk in enumerate(chunks, 1):
            parts = [[item for item in chunk if holders[item] >> bit & 1] for bit in range(len(places))]
            parts = sorted(filter(None, parts))  # their order then says nothing of whose they are
            released += [(cluster, len(places), number, at, item) for at, part in enumerate(parts, 1) for item in part]
        released += [(cluster, len(places), None, None, item) for item in holders.keys() - set().union(*chunks)]
    table = pl.DataFrame(released, schema=_SCHEMA, orient="row")
    return table.with_columns(names.gather(table["item"])).sort(pl.all(), nulls_last=True)


def _holdings(items: Column, people: Column | None) -> pl.DataFrame:
    """A set that is taken for one rare item would be released whole."""
    owners = np.arange(len(items.codes)) if people is None else people.cells()
    rows = pl.DataFrame({"item": items.cells().str.split("|"), "person": owners}).explode("item")
    rows = rows.with_columns(pl.col("item").str.strip_chars().replace("", None)).drop_nulls("item").unique()
    if rows["person"].has_nulls():
        raise DataError("For disassociation, each row with an item needs an --id.")
    if not rows["person"].is_duplicated().any():
        raise DataError(
            f"Nobody has more than one item in {items.name}. Put | between the items of a set, as in milk|tea, "
            "or give each item a row and name the person with --id."
        )
    return rows


def _chunks(holders: dict[int, int], people: int, k: int, known: int) -> list[list[int]]:
    """`holders` has a bit for each record that holds the item."""
    chunks: list[list[int]] = []
    by_support = sorted(holders, key=lambda item: (-holders[item].bit_count(), item))
    common = [item for item in by_support if holders[item].bit_count() >= k]
    for item in common:
        for chunk in chunks:
            if all(count >= k for count in _supports(holders[item], [holders[other] for other in chunk], known - 1)):
                chunk.append(item)
                break
        else:
            chunks.append([item])
    # With no rare item, too few records would show that some must be parts of one person (the paper's lemma 2).
    records = sum(any(holders[item] >> bit & 1 for item in chunk) for chunk in chunks for bit in range(people))
    if len(common) == len(holders) and records < people + k * (min(known, len(chunks)) - 1):
        chunks = [rest for chunk in chunks if (rest := [item for item in chunk if item != common[-1]])]
    return chunks


def _supports(holders: int, others: Sequence[int], more: int) -> Iterator[int]:
    """Of each combination that occurs with up to `more` of the others."""
    for at, other in enumerate(others if more else ()):
        if both := holders & other:
            yield both.bit_count()
            yield from _supports(both, others[at + 1 :], more - 1)


def least_support(table: pl.DataFrame, known: int) -> int | None:
    """Of any combination of up to `known` items in a chunk of a released table. None if it has no chunk."""
    records = table.drop_nulls("chunk").group_by("cluster", "chunk", "record").agg(pl.col("item").sort())
    counts: Counter[object] = Counter()
    for cluster, chunk, items, times in records.group_by("cluster", "chunk", "item").len().iter_rows():
        for size in range(1, known + 1):
            counts.update({(cluster, chunk, some): times for some in combinations(items, size)})
    return min(counts.values(), default=None)
