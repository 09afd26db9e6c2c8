"""Write a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO, TypeAlias

from reticent.errors import OutputError

FilePath: TypeAlias = str | os.PathLike[str]


def paths_in(source: object) -> list[Path]:
    """The paths that a log or catalogue was given as; none for a table in memory."""
    names = source if isinstance(source, list | tuple) else [source]
    return [Path(name) for name in names if isinstance(name, str | os.PathLike)]


def check_output(path: FilePath, inputs: Iterable[object]) -> None:
    """Refuse, before any work is done or budget spent, a path that cannot be written or that is one of the inputs."""
    target = Path(path)
    try:
        if target.is_dir():
            raise OutputError(f"Cannot write {path}: it is a folder.")
        if not target.exists() or target.is_file():
            TemporaryFile(dir=target.resolve().parent).close()
        if any(_is_same(target, name) for source in inputs for name in paths_in(source)):
            raise OutputError(f"{path} is an input, and would be overwritten. Choose another output.")
    except OSError as error:
        raise _cannot_write(path, error) from error


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """What is written takes the place of `path` only if the block ends without error."""
    target = Path(path)
    try:
        if target.exists() and not target.is_file():
            with target.open("wb") as device:  # a pipe, say, which must not be replaced
                yield device
            return
        target = target.resolve()
        draft = target.with_name(f".{secrets.token_hex(8)}.draft")
        try:
            with draft.open("xb") as out:
                with suppress(FileNotFoundError):
                    shutil.copymode(target, draft)
                yield out
                out.flush()
                os.fsync(out.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise _cannot_write(path, error) from error


def _is_same(target: Path, name: FilePath) -> bool:
    with suppress(OSError, ValueError):  # a pattern or an id is no file
        return target.is_file() and target.samefile(name)
    return False


def _cannot_write(path: FilePath, error: OSError) -> OutputError:
    return OutputError(f"Cannot write {path}: {error.strerror or error}.")
