"""Results for a person at a terminal."""

import json
import shutil
import textwrap
from collections.abc import Iterable, Sequence

from reticent.progress import printable


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_paragraphs(paragraphs: Iterable[str]) -> None:
    width = min(shutil.get_terminal_size().columns, 100)
    print("\n\n".join(textwrap.fill(printable(paragraph), width) for paragraph in paragraphs))


def print_table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Aligned columns, never cut short. One with nothing but `None` in it is left out."""
    used = [place for place in range(len(headings)) if not rows or any(row[place] is not None for row in rows)]
    cells = [["" if row[place] is None else printable(str(row[place])) for place in used] for row in (headings, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
