"""Which files an input names, and writing an output whole or not at all."""

import glob
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

from reticent.errors import OutputError

type FilePath = str | os.PathLike[str]

SQLITE_DURABLE = "PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON"
"""Without the first a power cut can bring back the journal, and undo a commit. macOS flushes only with the second."""

NOT_DATA = re.compile(r"(^|/)([._]|~\$|(readme|license|licence)(\.\w+)?$)", re.IGNORECASE)


def files_named(path: Path) -> list[Path]:
    """The file itself, the data files in a folder, or those that a pattern matches."""
    if path.is_dir():
        inside = (file for file in path.rglob("*") if file.is_file())
        return sorted(file for file in inside if not NOT_DATA.search(file.relative_to(path).as_posix()))
    if path.exists():
        return [path]
    matches = sorted(glob.glob(str(path.expanduser()), recursive=True))  # noqa: PTH207 (the pattern may be absolute)
    return [file for match in map(Path, matches) if match.exists() for file in files_named(match)]


def files_of(source: object) -> set[Path]:
    """Every file that a log or catalogue would be read from, with links followed."""
    with suppress(OSError):  # the reader will name the fault
        return {file.resolve() for path in paths_in(source) for file in files_named(path)}
    return set()


def paths_in(source: object) -> list[Path]:
    """The paths that a log or catalogue was given as; none for a table in memory."""
    names = source if isinstance(source, list | tuple) else [source]
    return [Path(name) for name in names if isinstance(name, str | os.PathLike) and os.fspath(name)]


def is_url(name: object) -> bool:
    return isinstance(name, str) and re.match(r"[A-Za-z][\w+]+://", name) is not None


def check_output(path: FilePath, inputs: Iterable[object]) -> None:
    """Refuse, before any work is done or budget spent, a path that cannot be written or that is one of the inputs."""
    target = Path(path)
    try:
        if target.is_dir():
            raise OutputError(f"Cannot write {path}: it is a folder.")
        if not target.exists() or target.is_file():
            TemporaryFile(dir=target.resolve().parent).close()
        if target.is_file() and any(target.samefile(file) for source in inputs for file in files_of(source)):
            raise OutputError(f"{path} is an input, and would be overwritten. Choose another output.")
    except OSError as error:
        raise _cannot_write(path, error) from error


def check_outputs(paths: Mapping[str, FilePath | None], inputs: Sequence[object]) -> list[FilePath]:
    """Those of a command's outputs, by option, that were asked for. No two may be one file."""
    options_by_file: dict[Path, str] = {}
    given = {option: path for option, path in paths.items() if path is not None}
    for option, path in given.items():
        check_output(path, inputs)
        if (other := options_by_file.setdefault(Path(path).resolve(), option)) != option:
            raise OutputError(f"{other} and {option} name the same file. Each needs a file of its own.")
    return list(given.values())


@contextmanager
def replacing(path: FilePath, *, private: bool = False) -> Iterator[BinaryIO]:
    """What is written takes the place of `path` only if the block ends without error.

    A new `private` file can be read by its owner alone.
    """
    target = Path(path)
    try:
        if target.exists() and not target.is_file():
            with target.open("wb") as device:  # a pipe, say, which must not be replaced
                yield device
            return
        target = target.resolve()
        draft = target.with_name(f".{secrets.token_hex(8)}.draft")
        try:
            draft.touch(0o600 if private else 0o666, exist_ok=False)
            with draft.open("wb") as out:
                with suppress(FileNotFoundError):
                    shutil.copymode(target, draft)
                yield out
                out.flush()
                os.fsync(out.fileno())
            draft.replace(target)
            sync_folder(target.parent)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise _cannot_write(path, error) from error


def sync_folder(folder: Path) -> None:
    """A new, renamed or deleted file survives a power cut only once its folder is on disk as well."""
    with suppress(OSError):  # not every system can do this
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _cannot_write(path: FilePath, error: OSError) -> OutputError:
    return OutputError(f"Cannot write {path}: {error.strerror or error}.")
