"""How to read a log or a catalogue. The command line imports this at start-up, so it imports nothing heavy."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, Literal, get_args

from reticent.errors import OptionError

Layout = Literal["rows", "wide", "mind", "apache"]

CATALOG_ROLES = {
    "item": "the id",
    "title": "shown in reasons",
    "category": "several are joined by |",
    "text": "an abstract, description or body, by which items are compared",
    "tags": "keywords or named entities",
    "publisher": "or brand, or author: whom a reader can follow",
    "address": "of the item's page",
    "picture": "the address of one",
    "language": "such as en or pt-BR",
    "published": "when the item appeared",
    "expires": "from when it is no longer shown",
    "price": "in one currency",
    "stock": "a number, or words such as sold out",
}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """A column is given by its name, in any letter case, or its position from 1; "none" switches it off."""

    user: str | None = None
    item: str | None = None
    rating: str | None = None
    time: str | None = None
    event: str | None = None
    event_weights: Mapping[str, float] | None = None
    layout: Layout | None = None
    separator: str | None = None
    header: bool | None = None
    encoding: str = "utf-8"
    time_format: str | None = None
    """A strftime pattern, or the unit of numeric times: s, ms, us, ns or excel."""
    missing: str | None = None
    """In the wide layout, the value that stands for "not rated"."""
    skip_columns: int = 0
    """In the wide layout, how many leading columns are not items."""

    def __post_init__(self) -> None:
        _positions_as_text(self, ("user", "item", "rating", "time", "event"))
        if self.layout not in (None, *get_args(Layout)):
            raise OptionError(f"--layout must be one of {', '.join(get_args(Layout))}.")
        if not all(
            isinstance(weight, Real) and math.isfinite(weight) for weight in (self.event_weights or {}).values()
        ):
            raise OptionError("Each --event-weight must be a finite number.")
        if self.skip_columns < 0:
            raise OptionError("--skip-columns cannot be negative.")
        if self.layout != "wide" and (self.missing is not None or self.skip_columns):
            raise OptionError("--missing and --skip-columns need --layout wide.")


@dataclass(frozen=True, kw_only=True)
class CatalogOptions:
    """Columns are given as in `ReadOptions`."""

    item: str | None = None
    title: str | None = None
    category: str | None = None
    text: str | None = None
    tags: str | None = None
    publisher: str | None = None
    address: str | None = None
    picture: str | None = None
    language: str | None = None
    published: str | None = None
    expires: str | None = None
    price: str | None = None
    stock: str | None = None
    time_format: str | None = None
    decimal: str | None = None
    """The decimal mark of prices, where they do not show it themselves."""
    separator: str | None = None
    header: bool | None = None
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        _positions_as_text(self, tuple(CATALOG_ROLES))
        if self.decimal not in (None, ".", ","):
            raise OptionError("--catalog-decimal must be a point or a comma.")


def read_options(keywords: Mapping[str, Any]) -> ReadOptions:
    """From the keywords of a call that reads a log."""
    return ReadOptions(**_known(ReadOptions, keywords, ""))


def read_and_catalog_options(keywords: Mapping[str, Any]) -> tuple[ReadOptions, CatalogOptions]:
    """From the keywords of a call that also reads a catalogue, whose own begin with `catalog_`."""
    prefix = "catalog_"
    for_catalog = {name.removeprefix(prefix): value for name, value in keywords.items() if name.startswith(prefix)}
    for_log = {name: value for name, value in keywords.items() if not name.startswith(prefix)}
    return read_options(for_log), CatalogOptions(**_known(CatalogOptions, for_catalog, prefix))


def _known(kind: type[ReadOptions | CatalogOptions], keywords: Mapping[str, Any], prefix: str) -> Mapping[str, Any]:
    if unknown := sorted(keywords.keys() - {field.name for field in fields(kind)}):
        raise OptionError(f"There is no option {prefix}{unknown[0]}.")
    return keywords


def _positions_as_text(options: object, names: tuple[str, ...]) -> None:
    """From Python, `user=2` is as natural as `user="2"`."""
    for field in names:
        if isinstance(value := getattr(options, field), int):
            object.__setattr__(options, field, str(value))
