"""The built client: one script, the parts that it loads on use, its types and its words."""

from functools import cache
from importlib.resources import files
from pathlib import Path

from reticent.errors import OutputError
from reticent.files import FilePath, replacing


@cache
def bundles() -> dict[str, bytes]:
    return {entry.name: entry.read_bytes() for entry in (files(__package__) / "bundles").iterdir()}


def is_named_by_contents(name: str) -> bool:
    """Such a file never changes, and may be cached for ever."""
    return "-" in name


def copy_to(folder: FilePath) -> None:
    """The parts go first and those of an earlier version stay, so that a page being served always finds its own."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    for name in sorted(bundles(), key=is_named_by_contents, reverse=True):
        with replacing(Path(folder, name)) as out:
            out.write(bundles()[name])
