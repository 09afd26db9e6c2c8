"""The catalogue from a file that may change while the server runs, or from the body of a request."""

import codecs
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import polars as pl

from reticent.data.catalog import Catalog, read_catalog
from reticent.data.feeds import is_feed
from reticent.data.options import CatalogOptions
from reticent.errors import DataError
from reticent.files import files_of

MAX_UPLOAD_BYTES = 128 << 20

_JSON_LIST = re.compile(rb'\s*\[\s*(\{\s*"|\]\s*$)')


class Item(msgspec.Struct, forbid_unknown_fields=True):
    item: str | int
    title: str | None = None
    category: str | list[str] | None = None
    text: str | None = None
    tags: str | list[str] | None = None
    publisher: str | None = None
    address: str | None = None
    picture: str | None = None
    language: str | None = None
    published: str | float | None = None
    expires: str | float | None = None
    price: str | float | None = None
    stock: str | int | bool | None = None


class CatalogFile:
    def __init__(self, paths: Sequence[str], options: CatalogOptions) -> None:
        self._paths, self._options = [Path(path) for path in paths], options
        self._taken = self._last_seen = self._stamp()

    def read(self) -> Catalog:
        return read_catalog(self._paths, self._options)

    def changed(self) -> Catalog | None:
        """A change must have been still since the last look, so that half a file is not taken for a whole one."""
        before, self._last_seen = self._last_seen, self._stamp()
        if before != self._last_seen or before == self._taken:
            return None
        catalog = self.read()
        return catalog if self._stamp() == before else None

    def mark_taken(self) -> None:
        self._taken = self._last_seen

    def _stamp(self) -> set[tuple[Path, int, int]]:
        with suppress(OSError):
            return {(file, file.stat().st_size, file.stat().st_mtime_ns) for file in files_of(self._paths)}
        return set()


def uploaded(body: bytes, options: CatalogOptions, *, is_json: bool) -> Catalog:
    """A JSON list of items, or any file that `--catalog` takes."""
    text = body.removeprefix(codecs.BOM_UTF8)
    if (is_json or _JSON_LIST.match(text)) and not is_feed(BytesIO(body)):
        table = _table(text)
        return read_catalog(table, CatalogOptions(**{role: role for role in table.columns}, decimal=".", header=None))
    with TemporaryDirectory() as folder:
        (path := Path(folder) / "catalog").write_bytes(body)
        try:
            catalog = read_catalog(path, options)
        except DataError as error:
            raise DataError(str(error).replace(str(path), "the upload")) from None
    return replace(catalog, notes=tuple(note.replace(str(path), "the upload") for note in catalog.notes))


def _table(body: bytes) -> pl.DataFrame:
    try:
        items = msgspec.json.decode(body, type=list[Item])
    except (msgspec.DecodeError, UnicodeError) as error:
        raise DataError(f"The catalogue is not a JSON list of items: {error}.") from None
    if not items:
        raise DataError("The catalogue has no items.")
    columns = {role: [_cell(getattr(entry, role)) for entry in items] for role in Item.__struct_fields__}
    given = {name: cells for name, cells in columns.items() if name == "item" or any(cells)}
    return pl.DataFrame(given, dict.fromkeys(given, pl.String))


def _cell(value: object) -> str | None:
    if isinstance(value, list):
        return msgspec.json.encode([part for label in value for part in label.split("|")]).decode() if value else None
    return None if value is None else str(value)
