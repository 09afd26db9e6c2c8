"""How much each kind of event says that a reader liked an item."""

import re
from collections.abc import Mapping

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reticent.data import names
from reticent.data.ids import Coded
from reticent.errors import DataError

# Negative: the reader said no. Zero: the item was only shown, or the event says nothing either way.
_KINDS = {
    -1.0: "dislike disliked unlike unliked thumbsdown thumbdown downvote hide hidden notinterested dismiss block "
    "report remove removed removefromcart removefromwishlist delete unfollow unsubscribe unsave unbookmark unfavorite "
    "unfavourite return returned refund cancel",
    0.0: "impression shown display exposure skip skipped ignore bounce viewitemlist false no",
    1.0: "view viewed pageview pv viewitem productview detail detailpageview visit click clicked selectitem open read "
    "play played watch watched listen rate rated rating review true yes",
    2.0: "like liked thumbsup thumbup upvote love share shared download follow",
    3.0: "bookmark save saved favorite favourite fav wishlist addtowishlist comment commentcreated cart addtocart "
    "addtobasket checkout begincheckout subscribe",
    4.0: "purchase purchased buy bought order transaction",
}
DEFAULT_WEIGHTS = {kind: weight for weight, kinds in _KINDS.items() for kind in kinds.split()}

_MAX_KINDS_SHOWN = 20


def holds_events(cells: pl.Series) -> bool:
    return any(_key(cell) in DEFAULT_WEIGHTS for cell in cells)


def event_weights(events: Coded, column: str, chosen: Mapping[str, float], table: str) -> NDArray[np.float32]:
    """Each row's weight; NaN where it has no event."""
    given = {_key(str(kind)): weight for kind, weight in chosen.items()}
    is_opposite = names.matches(names.OPPOSITE_VERDICT, column)
    is_verdict = is_opposite or names.matches(names.VERDICT, column)

    def weight(kind: str | None) -> float | None:
        key = _key(kind or "")
        if key in given:
            return given[key]
        if is_verdict and (answer := _answer(key)) is not None:
            return (-1.0 if answer > 0 else 1.0) if is_opposite else answer
        return np.nan if kind is None else DEFAULT_WEIGHTS.get(key)

    weights = [weight(kind) for kind in events.values]
    unknown = sorted({kind for kind, found in zip(events.values, weights, strict=True) if found is None})
    if unknown:
        # Many kinds, or ones that look like codes or addresses, may be ids in the wrong column.
        shown = [kind for kind in unknown if re.fullmatch(r"[^\d@/]{1,40}|-?\d{1,2}", kind)]
        listed = f": {', '.join(shown)}" if shown and len(weights) <= _MAX_KINDS_SHOWN else ""
        raise DataError(
            f"{table} has {len(unknown):,} unknown event type{'s' * (len(unknown) > 1)}{listed}. Give each a weight "
            "with --event-weight TYPE=W (0 or less if it is no like), or count every row alike with --event none."
        )
    largest = float(np.finfo(np.float32).max)
    return np.clip(np.array(weights, np.float64), -largest, largest).astype(np.float32)[events.codes]


def _key(kind: str) -> str:
    kind = kind.strip()
    return str(float(kind)) if re.fullmatch(r"[+-]?\d+(\.\d*)?", kind) else names.plain(kind)


def _answer(key: str) -> float | None:
    """A cell of a column such as `clicked`: yes is 1, no or blank is 0, and a number counts by its sign."""
    if re.fullmatch(r"-?\d+\.\d+", key):
        return float(np.sign(float(key)))
    return 1.0 if key in ("true", "t", "yes", "y") else 0.0 if key in ("false", "f", "no", "n", "") else None
