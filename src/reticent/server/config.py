"""Read the server's configuration file."""

import tomllib
from collections.abc import Set
from pathlib import Path
from typing import Any

from reticent.errors import OptionError

_PATHS = ("state", "keys", "catalog", "model", "second_secret")


def read_config(path: Path, known: Set[str]) -> dict[str, Any]:
    """A path in the file is relative to the file."""
    values = {name.replace("-", "_").lower(): value for name, value in read_toml(path).items()}
    if unknown := sorted(values.keys() - known):
        raise OptionError(f"{path} has a setting {unknown[0]}, and there is no such option.")
    for name, value in values.items():
        if name in (*_PATHS, "sensitive") and any(not str(each).strip() for each in as_list(value)):
            raise OptionError(f"In {path}, {name} is empty. Give it a value, or leave it out.")
        if name == "embeddings" and isinstance(value, str) and value and (path.parent / value).is_dir():
            values[name] = str(path.parent / value)
        elif isinstance(value, str) and (name in _PATHS or (name == "sensitive" and names_a_file(value))):
            values[name] = str(path.parent / Path(value).expanduser())
        elif name == "catalog" and isinstance(value, list):
            values[name] = [
                str(path.parent / Path(each).expanduser()) if isinstance(each, str) else each for each in value
            ]
    return values


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise OptionError(f"Cannot read {path}: {error.strerror}.") from error
    except ValueError as error:
        raise OptionError(f'{path} is not TOML in UTF-8, with lines such as name = "value": {error}.') from None


def names_a_file(sensitive: str) -> bool:
    return sensitive.strip().lower() != "none" and "=" not in sensitive
