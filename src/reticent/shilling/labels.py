"""Read which accounts are known to be fake, and which genuine."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reticent.data import names
from reticent.data.columns import named_column, outline, usual_column
from reticent.data.ids import encode, places_among
from reticent.data.notes import Notes
from reticent.data.options import ReadOptions
from reticent.data.sources import Source, open_tables
from reticent.data.table import LINE, Dialect, Table
from reticent.data.unpack import reading
from reticent.errors import DataError

type Labels = NDArray[np.int8]
"""For each account: 1 for fake, 0 for genuine, or `UNKNOWN`."""

UNKNOWN = -1
_FAKE = "fake|spam|spammer|shill|shiller|attack|attacker|fraud|fraudulent|bot|sybil|malicious"
_GENUINE = "genuine|real|normal|authentic|legit|legitimate|honest|human|ham|(not|non)(fake|spam|spammer)"
_COLUMNS = (f"(is)?({_FAKE})", "labels?|class|truth|groundtruth|y", "flagged|verdict|status")
_MEANINGS = {
    1: f"{_FAKE}|true|yes|y|t",
    0: f"{_GENUINE}|false|no|n|f",
    UNKNOWN: "|unknown|unlabell?ed|na|nan|null|none",
}


def read_labels(source: Source, users: pl.Series, options: ReadOptions, column: str | None, notes: Notes) -> Labels:
    """An account may have many rows, as in the table that `attack` writes, if they agree."""
    user = options.user if options.user and not options.user.isdecimal() else None
    dialect = Dialect(separator=None, header=None, encoding=options.encoding, named=(user, column, *_FAKE.split("|")))
    parts = []
    for table in open_tables(source, dialect, notes):
        with reading(table.name):
            parts.append(_pairs(table, user, column))
    pairs = pl.concat(parts).filter(pl.col("label") != UNKNOWN).drop_nulls().unique(["user", "label"])
    if torn := len(pairs) - pairs["user"].n_unique():
        raise DataError(f"The labels call {torn:,} of the accounts both fake and genuine.")
    places = places_among(pairs["user"], users)
    if not (places >= 0).any():
        raise DataError("No labelled account is in the ratings. Check that both use the same ids.")
    if absent := (places < 0).sum():
        notes.say(f"Labelled accounts that have no ratings, passed over: {absent:,}.")
    labels = np.full(len(users), UNKNOWN, np.int8)
    labels[places[places >= 0]] = pairs["label"].to_numpy()[places >= 0]
    return labels


def _pairs(table: Table, user: str | None, column: str | None) -> pl.DataFrame:
    at = _positions(table, user, column)
    batches = list(table.read(at))
    if not batches:
        raise DataError(f"{table.name} has no rows of labels.")
    rows = pl.concat(batches, how="vertical_relaxed")
    users, words = (encode(rows[str(position)], table.name) for position in at)
    meanings = [_meaning(word or "") for word in words.values]
    if None in meanings:
        line = rows[LINE][int(np.argmax(words.codes == meanings.index(None)))]
        raise DataError(f"The label in {table.name}, {table.unit} {line}, is not 1 or fake, 0 or genuine, or blank.")
    return pl.DataFrame({"user": users.values.gather(users.codes), "label": np.array(meanings, np.int8)[words.codes]})


def _positions(table: Table, user: str | None, column: str | None) -> list[int]:
    label_at = named_column(table, column, "--label") if column else usual_column(table, _COLUMNS, set(), "--label")
    patterns = [*([names.plain(user)] if user else []), *names.LOG["user"], "id"]
    user_at = usual_column(table, patterns, set(), "--user")
    if user_at is None and (table.width == 2 or table.header is None):
        user_at = int(label_at == 0)
    is_opposite = any(names.matches(f"(is)?({_GENUINE})", name) for name in table.header or ())
    if label_at is None and user_at is not None and table.width == 2 and not is_opposite:
        label_at = 1 - user_at
    if user_at is None or label_at is None or user_at == label_at or table.width < 2:
        raise DataError(
            f"{table.name} needs a column of users and one of labels, with 1 for fake and 0 for genuine. "
            f"{outline(table)} Call them user and fake, or give the labels' name or position with --label."
        )
    return [user_at, label_at]


def _meaning(word: str) -> int | None:
    try:
        number = float(word.replace(",", "."))
    except ValueError:
        return next((label for label, words in _MEANINGS.items() if names.matches(words, word)), None)
    # Some data sets write −1 for fake, and others for genuine.
    return UNKNOWN if np.isnan(number) else {0.0: 0, 1.0: 1}.get(number)
