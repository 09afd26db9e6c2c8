"""Apache and nginx access logs, common or combined, as a table of the pages that were read."""

from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from reticent.data.notes import Notes
from reticent.data.table import LINE, Table, text_frame
from reticent.data.text import Block

HEADER = ("address", "user", "time", "url", "with_query")
"""The last is read only if it is asked for by name: a query can hold a search or a login."""

_LONGEST_QUERY = 2048
_WITH_QUERY = pl.col("url") + pl.col("request").str.extract(r"^GET [^ ?#]+([^ ]*)").str.head(_LONGEST_QUERY)
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_START = r'^(?<address>[^ ]+) [^ ]+ (?:""|(?<user>[^\[]+)) \[(?<time>[^\]]+)\] "'
_LINE = rf'{_START}(?<request>(?:[^"\\]|\\.)*)" (?<status>[0-9]{{3}}) [0-9-]+(?: {_QUOTED} {_QUOTED}.*)? *$'
_ASSET = (
    r"(?i)(\.(css|m?js|map|json|xml|xsl|rss|atom|png|jpe?g|gif|svg|ico|webp|avif|bmp|woff2?|[ot]tf|eot|swf|wasm"
    r"|webmanifest|mp[34]|webm|m3u8|zip|gz|tgz|bz2|jar|exe|deb|rpm|dmg)|/(robots|ads|humans|security)\.txt)$"
)


def is_apache(head: Sequence[str]) -> bool:
    lines = pl.Series([line for line in head if line.strip()], dtype=pl.String)
    return 2 * lines.str.contains(_START).sum() > len(lines)


def apache_table(name: str, blocks: Iterable[Block], notes: Notes) -> Table:
    columns = [*map(pl.col, HEADER[:-1]), _WITH_QUERY]

    def read(positions: Sequence[int]) -> Iterator[pl.DataFrame]:
        for block in blocks:
            pages = _pages(name, block, notes)
            yield pages.select(LINE, *(columns[at].alias(str(at)) for at in sorted(set(positions))))

    return Table(name, HEADER, text_frame([], len(HEADER)), read, is_access_log=True)


def _pages(name: str, block: Block, notes: Notes) -> pl.DataFrame:
    lines = block.lines().filter(pl.col("text").str.contains(r"\S"))
    requests = lines.select(LINE, pl.col("text").str.extract_groups(_LINE)).unnest("text")
    notes.malformed("not in Apache's format", name, "line", requests.filter(pl.col("status").is_null())[LINE])

    requests = requests.drop_nulls("status").with_columns(url=pl.col("request").str.extract(r"^GET ([^ ?#]+)"))
    succeeded = pl.col("status").str.starts_with("2") | (pl.col("status") == "304")
    is_page = (succeeded & ~pl.col("url").str.contains(_ASSET)).fill_null(False)
    notes.rows(
        "Left out {rows} for assets, failures and methods but GET", name, "line", requests.filter(~is_page)[LINE]
    )
    return requests.filter(is_page)
