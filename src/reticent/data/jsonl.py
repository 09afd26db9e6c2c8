"""JSON Lines: one object a line. Every value is read as text, so no row decides the type of another."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import polars as pl

from reticent.data import names
from reticent.data.columns import is_switched_off
from reticent.data.ids import inexact_ids
from reticent.data.notes import Notes
from reticent.data.table import LINE, Dialect, Table, text_frame
from reticent.data.text import Block
from reticent.errors import DataError

_HUGE_FLOAT = r"-?(\d{16,}\.|\d+(\.\d+)?[eE]\+?(1[6-9]|[2-9]\d|\d{3}))"


def is_jsonl(head: Sequence[str]) -> bool:
    lines = [line for line in head if line.strip()]
    return 2 * sum(re.match(r'\s*\{\s*"', line) is not None for line in lines) >= len(lines)


def is_json_document(head: Sequence[str]) -> bool:
    return re.match(r'\s*(\[\s*[{\["]|\[\s*\]\s*$|\{\s*\n)', "\n".join(head[:5])[:200]) is not None


def jsonl_table(name: str, head: Sequence[str], blocks: Iterable[Block], dialect: Dialect, notes: Notes) -> Table:
    records = [record for line in head if (record := _record(line))]
    if not records:
        raise DataError(f"{name} is not JSON Lines: none of its first lines is one whole JSON object.")
    keys = list({key: None for record in records for key in record})
    named = [choice for choice in dialect.named if choice and not choice.isdecimal() and not is_switched_off(choice)]
    keys += [choice for choice in named if names.plain(choice) not in map(names.plain, keys)]
    if dialect.catalog:
        # Left unread, a late expiry or stock would keep its item on show.
        blocks, hiding = list(blocks), "|".join([*names.DETAILS["expires"], *names.DETAILS["stock"]])
        late = {key for block in blocks for key in _keys_in(block.lines()["text"])} - _keys_in(pl.Series(head))
        keys += sorted(key for key in late.difference(keys) if names.matches(hiding, key))
    sample = text_frame([[str(record.get(key, "")) for key in keys] for record in records], len(keys))

    def read(positions: Sequence[int]) -> Iterator[pl.DataFrame]:
        wanted = {keys[position]: str(position) for position in positions}
        ids = [keys[position] for position in dialect.id_columns(positions)]
        for key in ids:
            if any(isinstance(record.get(key), dict | list) for record in records):
                raise DataError(f"Field {int(wanted[key]) + 1} of {name} holds lists or objects. Flatten it first.")
        early = _keys_in(pl.Series(head))
        for block in blocks:
            lines = block.lines().filter(pl.col("text").str.contains(r"\S"))
            if not dialect.catalog:
                _refuse_late_verdicts(name, _keys_in(lines["text"]) - early, dialect)
            yield _parse(name, lines, wanted, ids, notes)

    return Table(name, keys, sample, read)


def _keys_in(lines: pl.Series) -> set[str]:
    found = lines.str.extract_all(r'"[^"\\]{1,40}" ?:').explode().drop_nulls().unique()
    return {key.strip('" :') for key in found}


def _refuse_late_verdicts(name: str, late_keys: set[str], dialect: Dialect) -> None:
    """Left unread, a rating or an event type would turn dislikes into likes."""
    choices = dict(zip(names.LOG, dialect.named, strict=True))
    for role in (role for role in ("rating", "event") if choices[role] is None):
        for key in sorted(late_keys):
            if any(names.matches(pattern, key) for pattern in names.LOG[role]):
                raise DataError(f"In {name}, the field {key} appears only late. Say --{role} {key}, or --{role} none.")


def _parse(name: str, lines: pl.DataFrame, wanted: dict[str, str], ids: list[str], notes: Notes) -> pl.DataFrame:
    huge = f'"({"|".join(map(pl.escape_regex, ids))})"\\s*:\\s*{_HUGE_FLOAT}'
    if lines["text"].str.contains(huge).any():
        raise inexact_ids(name)
    try:
        rows = _decode(lines, wanted)
    except pl.exceptions.ComputeError:
        # Polars does not say which line it stumbled on.
        valid = pl.Series([_record(line) is not None for line in lines["text"]], dtype=pl.Boolean)
        notes.malformed("with no valid JSON object", name, "line", lines[LINE].filter(~valid))
        rows = _decode(lines.filter(valid), wanted)
    return rows


def _decode(lines: pl.DataFrame, wanted: dict[str, str]) -> pl.DataFrame:
    content = b"{}\n" + lines["text"].str.join("\n").item().encode()  # the empty object makes no lines readable too
    rows = pl.read_ndjson(content, schema=dict.fromkeys(wanted, pl.String)).slice(1)
    return rows.rename(wanted).with_columns(lines[LINE])


def _record(line: str) -> dict[str, Any] | None:
    def refuse(constant: str) -> None:
        raise ValueError(constant)

    try:
        record = json.loads(line, parse_constant=refuse)
    except ValueError, RecursionError:
        return None
    return record if isinstance(record, dict) else None
