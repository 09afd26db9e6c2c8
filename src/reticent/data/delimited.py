"""CSV and its relatives. Polars reads the regular lines; the few others are looked at one by one.

Polars alone would pad short rows, cut long ones, and give up on a whole file for one stray quote.
"""

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reticent.data.header import NO_SEPARATOR, Shape, find_separator, find_shape, note_rows_above, split_line
from reticent.data.notes import Notes
from reticent.data.table import LINE, SAMPLE_ROWS, Dialect, Table, text_frame
from reticent.data.text import GUARD, MAX_RECORD_LINES, Block
from reticent.errors import DataError

_MAX_PATTERN_WIDTH = 200  # the pattern of a wider row is too large to compile


def delimited_table(
    name: str, head: Sequence[str], first_line: int, blocks: Iterable[Block], dialect: Dialect, notes: Notes
) -> Table:
    separator = find_separator(head, dialect)
    rows = [split_line(line, separator) for line in head]
    shape = find_shape(rows, dialect)
    sample = [row for row in rows[shape.first_data_row :] if len(row) == shape.width and any(row)][:SAMPLE_ROWS]
    note_rows_above(name, rows, shape, notes)
    heading = head[shape.first_data_row - 1] if shape.header and shape.width > 1 else None
    parser = _Parser(name, separator, shape, first_line + shape.first_data_row, heading, notes)

    def read(positions: Sequence[int]) -> Iterator[pl.DataFrame]:
        return (parser.parse(block, sorted(set(positions))) for block in blocks)

    return Table(name, shape.header, text_frame(sample, shape.width), read)


@dataclass(frozen=True, repr=False)
class _Parser:
    name: str
    written_separator: str
    shape: Shape
    first_data_line: int
    heading: str | None
    """The header's line, which comes again where exports were joined end to end."""
    notes: Notes

    @property
    def separator(self) -> str:
        """Polars splits on one byte, so a longer separator is replaced by one that text does not hold."""
        return self.written_separator if len(self.written_separator.encode()) == 1 else NO_SEPARATOR

    @property
    def _mark(self) -> str:
        """The separator, for a regular expression."""
        return f"\\x{ord(self.separator):02x}"

    def parse(self, block: Block, positions: list[int]) -> pl.DataFrame:
        if (above := self.first_data_line - block.first_line) > 0:
            block = Block(self.first_data_line, block.content.split(b"\n", above)[-1])
        if self.heading and (heading := self.heading.encode() + b"\n") in block.content:
            content = (b"\n" + block.content).replace(b"\n" + heading, b"\n\n")
            block = Block(block.first_line, content[1:])
        if self.separator != self.written_separator:
            content = block.content.replace(self.written_separator.encode(), self.separator.encode())
            block = Block(block.first_line, content)
        if self._is_plain(block.content):
            return self._split(block.content, positions).with_row_index(LINE, block.first_line)
        return self._parse_with_care(block.lines(), positions)

    def _is_plain(self, content: bytes) -> bool:
        """Whether there are no quotes and every line has the right number of separators."""
        separator = self.separator.encode()
        skeleton = content.translate(None, bytes(set(range(256)) - set(separator + b'"\n')))
        row = separator * (self.shape.width - 1) + b"\n"
        return self.shape.width > 1 and skeleton == row * (len(skeleton) // len(row))

    def _split(self, content: bytes, positions: list[int]) -> pl.DataFrame:
        schema = {str(position): pl.String for position in range(self.shape.width)}
        rows = pl.scan_csv(
            GUARD + content,
            has_header=False,
            skip_lines=1,
            separator=self.separator,
            schema=schema,
            raise_if_empty=False,
        )
        return rows.select(map(str, positions)).collect()

    def _parse_with_care(self, lines: pl.DataFrame, positions: list[int]) -> pl.DataFrame:
        text = lines["text"]
        regular, blank = self._regular(text), text.str.contains(f"^[\\s{self._mark}]*$").to_numpy()

        mended: list[list[str]] = []
        starts, broken, resume = [], [], 0
        odd = (~regular & ~blank).nonzero()[0].tolist()
        texts = text.to_list() if len(odd) > 100 else text
        for index in odd:
            if index < resume:
                continue
            cells, span = self._record(texts, index)
            if cells is None:
                broken.append(index)
            else:
                mended.append([cells[position] for position in positions])
                starts.append(index)
            resume = index + span
            if span > 1:
                self._check_spanning(lines.slice(index, span))
            regular[index:resume] = False

        self.notes.malformed("with too few or too many cells, or an open quote", self.name, "line", lines[LINE][broken])
        kept = lines.filter(regular & ~blank)
        rows = self._split(kept["text"].str.join("\n").item().encode(), positions).with_columns(kept[LINE])
        if not mended:
            return rows
        others = pl.DataFrame(mended, schema=rows.drop(LINE).schema, orient="row").with_columns(lines[LINE][starts])
        return pl.concat([rows, others]).sort(LINE)

    def _check_spanning(self, lines: pl.DataFrame) -> None:
        """Between two stray quotes, other readers' rows would pass for the text of one cell."""
        unquoted = lines["text"][1:].str.replace_all(f'({self._mark})"[^"]*"', "$1")
        inner = [line.split(self.separator) for line in unquoted if line.strip()]
        # In prose, a space follows the comma.
        rows = sum(len(cells) >= max(self.shape.width, 2) and not cells[1].startswith(" ") for cells in inner)
        if 2 * rows > len(inner):
            raise DataError(
                f"In {self.name}, a quote opens on line {lines[LINE][0]} and closes on line {lines[LINE][-1]}, around "
                "what look like other rows. Remove the stray quotes, or give the table as Parquet."
            )

    def _regular(self, lines: pl.Series) -> NDArray[np.bool_]:
        """Which lines are whole, well-quoted records of the right width."""
        if self.shape.width > _MAX_PATTERN_WIDTH:
            return np.zeros(len(lines), np.bool_)
        cell = f'(?:"(?:[^"]|"")*"|[^"{self._mark}]{"+" if self.separator == " " else "*"})'
        return lines.str.contains(f"^{cell}(?:{self._mark}{cell}){{{self.shape.width - 1}}}$").to_numpy(writable=True)

    def _record(self, lines: pl.Series | list[str], start: int) -> tuple[list[str] | None, int]:
        """The cells of the record that starts here, or None, and how many lines it takes."""
        padding = " " if self.separator == " " else ""
        end = min(start + MAX_RECORD_LINES, len(lines))
        following = (lines[index].strip(padding) + "\n" for index in range(start, end))
        reader = csv.reader(following, delimiter=self.separator, skipinitialspace=True, strict=True)
        try:
            if cells := self._fitted(next(reader)):
                return cells, reader.line_num
        except csv.Error:
            pass
        # Files with tabs or `::` are often written with no quoting at all, so a quote in them may be just text.
        return self._fitted(lines[start].split(self.separator)) if self.separator in "\t|\x1f" else None, 1

    def _fitted(self, cells: list[str]) -> list[str] | None:
        """A separator at the end of the rows alone, or of the header alone, does no harm."""
        width, header = self.shape.width, self.shape.header
        if len(cells) < width:
            return cells + [""] * (width - len(cells)) if header and not any(header[len(cells) :]) else None
        return None if any(cell.strip() for cell in cells[width:]) else cells[:width]
