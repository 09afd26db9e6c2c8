"""Which items a reader's words stand for, whatever the letter case, accents and punctuation."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from reticent.device.events import item_id
from reticent.errors import OptionError
from reticent.models.contents import Contents
from reticent.models.request import Id

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_MARKS = "\u0900-\u0963\u0966-\u0dff"  # Indic vowel signs are part of a word, though no letters to Python
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[{_MARKS}])+(?:\+\+|#)?")
_ACCENTS = re.compile("[\u0300-\u036f]")


def words(text: str) -> str:
    """Each with a space on both sides. In a script without spaces, each letter is a word."""
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return "".join(f" {word} " for word in _WORD.findall(plain))


def term(text: Id, setting: str) -> str:
    if not words(checked := item_id(text, f"Each entry of {setting}")):
        raise OptionError(f"Each entry of {setting} must have a letter or a digit.")
    return checked


def about(contents: Contents, text: str) -> NDArray[np.bool_]:
    """The items that have these words in a row, in their title, a category or a tag."""
    return _subjects(contents).having(words(text))


def published_by(contents: Contents, publisher: str) -> NDArray[np.bool_]:
    return _publishers(contents).having(f"|{words(publisher)}|")


class _Index:
    """All items' fields as one text, in which a search is one call."""

    def __init__(self, fields: Iterable[Iterable[str]]) -> None:
        rows = [f"|{'|'.join(map(words, row))}|\n" for row in fields]
        self._text, self._ends = "".join(rows), np.cumsum([len(row) for row in rows], dtype=np.intp)

    def having(self, wanted: str) -> NDArray[np.bool_]:
        ends = np.cumsum([len(gap) + len(wanted) for gap in self._text.split(wanted)[:-1]], dtype=np.intp)
        found = np.zeros(len(self._ends), np.bool_)
        found[np.searchsorted(self._ends, ends)] = True
        return found


@lru_cache(maxsize=2)
def _subjects(contents: Contents) -> _Index:
    columns = (contents.titles or repeat(""), contents.categories or repeat(()), contents.details.tags or repeat(()))
    rows = zip(contents.items, *columns, strict=False)
    return _Index((title, *categories, *tags) for _, title, categories, tags in rows)


@lru_cache(maxsize=2)
def _publishers(contents: Contents) -> _Index:
    return _Index([name] for name in contents.details.publishers or [""] * len(contents.items))
