"""From paths, patterns and folders to the plain files in them, through gzip and zip."""

import gzip
import io
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import polars as pl

from reticent.errors import DataError
from reticent.files import NOT_DATA, files_named

# Logs shrink to a tenth or a twentieth; an archive built to fill the memory shrinks to a thousandth.
MAX_EXPANSION = 200
ALWAYS_ALLOWED_BYTES = 128 << 20
MAX_NESTING = 2

_GZIP, _ZIP, PARQUET = b"\x1f\x8b", b"PK", b"PAR1"
_ZIP_STARTS = (_ZIP + b"\x03\x04", _ZIP + b"\x05\x06")


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn a library's failure into a message of ours, since its text may quote the data."""
    try:
        yield
    except EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error:
        raise DataError(f"{name} cannot be unpacked: it is damaged or cut short.") from None
    except OSError as error:
        raise DataError(f"{name} cannot be read: {error.strerror or 'it is damaged'}.") from None
    except pl.exceptions.PolarsError, pl.exceptions.PanicException:
        raise DataError(f"{name} cannot be read: it is damaged, cut short or has a column of an odd type.") from None


def files_in(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """Each once, however often it is named."""
    return list({file.resolve(): file for path in paths for file in _expand(Path(path))}.values())


def plain_files(paths: Iterable[str | os.PathLike[str]]) -> Iterator[tuple[str, IO[bytes]]]:
    """Each file's name and its content, open until the next is asked for. A workbook stays zipped."""
    for file in files_in(paths):
        with reading(str(file)), file.open("rb") as opened:
            stream = opened if opened.seekable() else io.BytesIO(opened.read())
            limit = max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * stream.seek(0, os.SEEK_END))
            stream.seek(0)
            yield from _unpack(str(file), stream, limit, MAX_NESTING)


def first_bytes(stream: IO[bytes]) -> bytes:
    start = stream.read(8)
    stream.seek(0)
    return start


def is_zip(stream: IO[bytes]) -> bool:
    return first_bytes(stream).startswith(_ZIP_STARTS)


def _expand(path: Path) -> list[Path]:
    with reading(str(path)):
        if files := files_named(path):
            return files
        raise DataError(f"The folder {path} has no files to read." if path.is_dir() else f"There is no file {path}.")


def _unpack(name: str, stream: IO[bytes], limit: int, depth: int) -> Iterator[tuple[str, IO[bytes]]]:
    if depth < 0:
        raise DataError(f"{name} lies in more than {MAX_NESTING} archives, one inside another. Unpack it first.")
    if first_bytes(stream).startswith(_GZIP):
        with _LimitedGzip(name, stream, limit) as unzipped:
            yield from _unpack(name, io.BufferedReader(unzipped), limit, depth - 1)
    elif is_zip(stream):
        with zipfile.ZipFile(stream) as archive:
            yield from _members(name, stream, archive, limit, depth)
    else:
        yield name, stream


def _members(
    name: str, stream: IO[bytes], archive: zipfile.ZipFile, limit: int, depth: int
) -> Iterator[tuple[str, IO[bytes]]]:
    if sum(member.file_size for member in archive.infolist()) > limit:
        raise _too_large(name)
    if "xl/workbook.xml" in archive.namelist():
        stream.seek(0)
        yield name, stream
        return
    members = sorted(member for member in archive.namelist() if not (member.endswith("/") or NOT_DATA.search(member)))
    if not members:
        raise DataError(f"The archive {name} has no files to read.")
    for member in members:
        try:
            content = archive.open(member)
        except RuntimeError:
            raise DataError(f"{name} has a password or an unusual compression. Unpack it first.") from None
        with content:
            yield from _unpack(f"{name}/{member}", content, limit, depth - 1)


def _too_large(name: str) -> DataError:
    return DataError(f"{name} unpacks to more than {MAX_EXPANSION} times its size. If that is right, unpack it first.")


class _LimitedGzip(io.RawIOBase):
    """Unlike zip, gzip does not state its full size, so the bytes are counted as they come."""

    def __init__(self, name: str, stream: IO[bytes], limit: int) -> None:
        self._name, self._content, self._limit = name, gzip.GzipFile(fileobj=stream, mode="rb"), limit
        self._packed = stream

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._content.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        count = self._content.readinto(buffer)
        so_far = max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * self._packed.tell())  # or gigabytes would be read first
        if self._content.tell() > min(self._limit, so_far):
            raise _too_large(self._name)
        return count
