"""A text file as blocks of whole lines, so that memory does not grow with the columns that nobody reads."""

import codecs
import io
from collections.abc import Iterator
from typing import IO, NamedTuple

import numpy as np
import polars as pl

from reticent.data.table import LINE, Dialect
from reticent.errors import DataError, OptionError

BLOCK_CHARACTERS = 8 << 20
MAX_LINE_CHARACTERS = 8 << 20
MAX_RECORD_LINES = 1000

GUARD = b"\n"
"""Goes before bytes given to Polars, which would take a first cell such as `x^2` for the mark of compressed data."""


class Block(NamedTuple):
    first_line: int
    content: bytes
    """UTF-8, with a line feed after every line."""

    def lines(self) -> pl.DataFrame:
        """Columns `LINE` and "text"."""
        lines = pl.read_lines(GUARD + self.content, name="text")
        return lines.slice(1).with_row_index(LINE, self.first_line)

    def from_first_text(self) -> Block:
        blank = self.content[: len(self.content) - len(self.content.lstrip())]
        return Block(self.first_line + blank.count(b"\n"), self.content[blank.rfind(b"\n") + 1 :])


def text_blocks(name: str, stream: IO[bytes], dialect: Dialect) -> Iterator[Block]:
    option = dialect.option("encoding")
    try:
        encoding = "utf-8-sig" if codecs.lookup(dialect.encoding).name == "utf-8" else dialect.encoding
        text = io.TextIOWrapper(stream, encoding)
    except LookupError:
        raise OptionError(f"{option} {dialect.encoding} is not a known text encoding.") from None
    line = 1
    try:
        while content := _next_lines(name, text):
            if line == 1 and b"\0" in content[:4]:
                raise UnicodeError
            yield Block(line, content)
            line += int(np.count_nonzero(np.frombuffer(content, np.uint8) == ord("\n")))  # faster than bytes.count
    except UnicodeError:
        raise DataError(
            f"{name} is not {dialect.encoding} text, Parquet, xlsx, gzip or zip. "
            f"If it is text, give its encoding, such as {option} latin-1 or {option} utf-16."
        ) from None
    finally:
        if not stream.closed:
            text.detach()  # the stream is its opener's to close


def _next_lines(name: str, text: io.TextIOWrapper) -> bytes:
    parts = [text.read(BLOCK_CHARACTERS), _next_line(name, text)]
    # An odd number of quotes may mean that a cell goes on in the next line.
    quotes = sum(part.count('"') for part in parts if '"' in part)
    while quotes % 2 and parts[-1] and len(parts) <= MAX_RECORD_LINES:
        parts.append(_next_line(name, text))
        quotes += parts[-1].count('"')
    content = "".join(parts).encode()
    return content + b"\n" if content and not content.endswith(b"\n") else content


def _next_line(name: str, text: io.TextIOWrapper) -> str:
    line = text.readline(MAX_LINE_CHARACTERS + 1)
    if len(line) > MAX_LINE_CHARACTERS:
        raise DataError(f"{name} has a line of more than {MAX_LINE_CHARACTERS:,} characters.")
    return line
