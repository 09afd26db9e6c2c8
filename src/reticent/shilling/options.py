"""What `attack` and `detect` can be asked for. The command line imports this at start-up, so it stays light."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from reticent.data.choices import flag, one_of
from reticent.errors import OptionError

KINDS = ("random", "average", "bandwagon", "segment", "love-hate", "aop")
INTENTS = ("push", "nuke", "wreck")
METHODS = ("default", "tree", "hysad", "pca", "fraudar", "overlap")
FOLDS_BY = ("accounts", "items")
LONG_NAMES: Mapping[str, str] = {"averageoverpopular": "aop", "pcaselectusers": "pca", "burke": "tree"}


@dataclass(frozen=True, kw_only=True)
class AttackPlan:
    kind: str
    targets: Sequence[str | int] = ()
    new_targets: bool = False
    """Whether a target may be an item that nobody has rated yet."""
    intent: str = "push"
    size: float = 0.05
    """Fake accounts, as a share of the genuine ones."""
    accounts: int | None = None
    """Their number, in place of `size`."""
    filler_size: float = 0.05
    """Each fake's fillers, as a share of all items."""
    fillers: int | None = None
    """Their number, in place of `filler_size`."""
    selected: Sequence[str | int] = ()
    """For bandwagon and segment: items rated highest. By default, `selected_count` are chosen."""
    selected_count: int = 5
    popular: float = 0.2
    """For aop: the share of items, from the most rated down, among which fillers are drawn."""
    noise: float = 0
    """The deviation of the noise on each rating but the targets', in the ratings' unit."""
    target_shift: float = 0
    """The share of fakes that rate the targets one step short of the end."""
    user_shift: float = 0
    """The deviation of an offset that each fake adds to all its ratings but the targets'."""
    days: float = 30
    """If the table has times, the fakes act within this many of its last days."""
    seed: int = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "kind", one_of(KINDS, self.kind, "--kind", LONG_NAMES))
        object.__setattr__(self, "intent", one_of(INTENTS, self.intent, "--intent"))
        for name in ("targets", "selected"):
            ids = getattr(self, name)
            ids = [ids] if isinstance(ids, str | int) else ids
            object.__setattr__(self, name, tuple(dict.fromkeys(str(item).strip() for item in ids)))
        for name in ("size", "filler_size", "popular", "target_shift"):
            if not 0 <= getattr(self, name) <= 1:
                raise OptionError(f"{flag(name)} is a share from 0 to 1, such as 0.05 for 5%.")
        for name in ("fillers", "selected_count", "noise", "user_shift", "days", "seed"):
            if not 0 <= (getattr(self, name) or 0) < math.inf:
                raise OptionError(f"{flag(name)} must be a number, 0 or more.")
        if (self.size if self.accounts is None else self.accounts) <= 0:
            raise OptionError("--size and --accounts must be above 0.")
        if (self.intent == "wreck") == bool(self.targets):
            raise OptionError("To push or nuke, give --target. With --intent wreck, give none.")
        if self.selected and self.kind not in ("bandwagon", "segment"):
            raise OptionError("--selected goes with --kind bandwagon or segment.")
