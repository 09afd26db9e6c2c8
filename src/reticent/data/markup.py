"""From HTML to the words in it."""

import html
import re

import polars as pl

MAX_TEXT_CHARACTERS = 10_000

_UNSEEN = r"(?is)<script\b.*?(</script\s*>|\z)|<style\b.*?(</style\s*>|\z)|<!--.*?(-->|\z)"
_WITHIN_A_LINE = r"(?i)</?(a|abbr|b|cite|code|em|font|i|mark|s|small|span|strong|sub|sup|u|wbr)(\s[^<>]*)?/?>"
_TAG = r"</?[a-zA-Z][\w:-]*(\s[^<>]*)?/?>|<[!?][^<>]*>"
_REFERENCE = re.compile(r"&#?\w{1,32};")


def plain_text(cells: pl.Series) -> pl.Series:
    if cells.str.contains("<", literal=True).any():
        cells = cells.str.replace_all(_UNSEEN, " ").str.replace_all(_WITHIN_A_LINE, "").str.replace_all(_TAG, " ")
    escaped = cells.str.contains(_REFERENCE.pattern).arg_true()
    return one_line(cells.clone().scatter(escaped, [unescaped(cell) for cell in cells.gather(escaped)]))


def unescaped(text: str) -> str:
    """Only whole references count, so that `R&D` and `?a=1&copy=2` stay as they are."""
    return _REFERENCE.sub(lambda reference: html.unescape(reference[0]), text)


def one_line(cells: pl.Series) -> pl.Series:
    # A lone space is by far the most common, and needs no replacing.
    return cells.str.replace_all(r"[\s\p{Cc}]{2,}|[\s\p{Cc}--[ ]]", " ").str.strip_chars()
