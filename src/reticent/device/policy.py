"""A reader's choices."""

import secrets
from dataclasses import dataclass, field, fields, replace
from typing import Any, get_args

from reticent.device.events import item_id, number
from reticent.errors import OptionError
from reticent.models.request import id_texts
from reticent.privacy.obfuscation import Substitute
from reticent.wire.sensitive import TOPICS

MAX_DECOYS = 500
STILL_NEWS = 12 * 3600

_COUNTS = ("decoys", "min_reads", "min_news_reads")
_RANGES = {
    "rate": (0, 1),
    "extreme_rate": (0, 1),
    "noise": (0, 100),
    "decoys": (0, MAX_DECOYS),
    "keep": (0.01, 0.99),
    "max_epsilon": (0, 1e9),
    "max_delta": (0, 1),
    "cap": (0, 1e12),
    "min_reads": (1, 1e6),
    "min_news_reads": (1, 1e6),
    "keep_days": (1e-6, 36_500),
}


@dataclass(frozen=True, kw_only=True)
class Policy:
    """What may leave the device, in what form and on what terms, and how long the history is kept."""

    withheld_topics: frozenset[str] = field(default=frozenset(TOPICS), repr=False)
    """Apart from the categories, so that choosing those cannot let these out."""
    withheld_categories: frozenset[str] = field(default=frozenset(), repr=False)
    """Categories or tags of the catalogue, or address prefixes."""
    withheld_items: frozenset[str] = field(default=frozenset(), repr=False)
    substitute: Substitute | None = None
    rate: float = 0.3
    """The chance that a rating is substituted."""
    extreme_rate: float | None = None
    """The same for 1 and 5 stars, if it differs."""
    noise: float = 0
    """The deviation, in stars, of noise added to each rating."""
    decoys: int = 0
    """Above 0, randomised response: about this many unread items are sent, and each like with the chance `keep`."""
    keep: float = 0.75
    share_order: bool = True
    """Whether a site that asks for it, as a news site does, is told which like was read just before which."""
    max_epsilon: float = 1
    max_delta: float = 1e-5
    """With `max_epsilon`, the weakest guarantee for one contribution that the reader accepts."""
    cap: float = 4
    """The total ε of all contributions in any 30 days."""
    min_reads: int = 5
    """How many new likes automatic sharing waits for."""
    min_news_reads: int = 2
    """The same on a news site, where only the likes of the last `STILL_NEWS` seconds are shared automatically."""
    keep_days: float = 30

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            if (value := getattr(self, name)) is not None or name != "extreme_rate":
                value = number(name, value, low, high)
                if name in _COUNTS and not value.is_integer():
                    raise OptionError(f"{name} must be a whole number.")
                object.__setattr__(self, name, int(value) if name in _COUNTS else value)
        if not isinstance(self.share_order, bool):
            raise OptionError("share_order must be True or False.")
        if self.substitute not in (None, *get_args(Substitute)):
            raise OptionError(f"substitute must be None or one of {', '.join(get_args(Substitute))}.")
        topics = frozenset(name.casefold() for name in id_texts(self.withheld_topics))
        if not topics.issubset(TOPICS):
            raise OptionError(
                f"withheld_topics must be among {', '.join(TOPICS)}. For others, see withheld_categories."
            )
        object.__setattr__(self, "withheld_topics", topics)
        categories = frozenset(item_id(name, "A category").casefold() for name in id_texts(self.withheld_categories))
        object.__setattr__(self, "withheld_categories", categories)
        object.__setattr__(self, "withheld_items", frozenset(map(item_id, id_texts(self.withheld_items))))

    @property
    def obfuscation(self) -> tuple[object, ...]:
        return self.substitute, self.rate, self.extreme_rate, self.noise, self.decoys, self.keep

    def tightened(self, other: Policy) -> Policy:
        """The stricter of each setting but `keep_days`. An obfuscation that is on stays as it is."""
        blur = other if other._substitutes and not self._substitutes else self
        response = other if other.decoys and not self.decoys else self
        return replace(
            self,
            withheld_topics=self.withheld_topics | other.withheld_topics,
            withheld_categories=self.withheld_categories | other.withheld_categories,
            withheld_items=self.withheld_items | other.withheld_items,
            substitute=blur.substitute,
            rate=blur.rate,
            extreme_rate=blur.extreme_rate,
            noise=max(self.noise, other.noise),
            decoys=response.decoys,
            keep=response.keep,
            share_order=self.share_order and other.share_order,
            max_epsilon=min(self.max_epsilon, other.max_epsilon),
            max_delta=min(self.max_delta, other.max_delta),
            cap=min(self.cap, other.cap),
            min_reads=max(self.min_reads, other.min_reads),
            min_news_reads=max(self.min_news_reads, other.min_news_reads),
        )

    @property
    def _substitutes(self) -> bool:
        return bool(self.substitute and (self.rate or self.extreme_rate))

    def changed(self, **changes: Any) -> Policy:
        if unknown := sorted(changes.keys() - {each.name for each in fields(self)}):
            raise OptionError(f"A policy has no setting {unknown[0]}.")
        return replace(self, **changes)


@dataclass(frozen=True, kw_only=True, repr=False)
class Choices:
    policy: Policy = Policy()
    consent: bool | None = None
    """`None` until the reader has been asked."""
    despite_signal: bool = False
    """Whether the answer was given while the reader's opt-out signal was on."""
    paused: bool = False
    secret: bytes = field(default_factory=lambda: secrets.token_bytes(32))
    """Keys the obfuscation of ratings."""
