"""What is about to leave, what has left for the open epoch, and which reads have been used up.

These are stored under their class names. None may name a read that is no longer in the history.
"""

import secrets
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Literal

from reticent.device.filtering import Layer
from reticent.device.order import closed_up
from reticent.device.store import Shelf
from reticent.wire.contribution import Message
from reticent.wire.publication import Epoch


@dataclass(frozen=True, repr=False)
class Draft:
    """The last preview's new ratings, which the next `share` sends as they are."""

    id: str = field(default_factory=lambda: secrets.token_hex(16))
    seed: bytes = field(default_factory=lambda: secrets.token_bytes(32))
    layer: Layer | None = None
    shown: frozenset[str] | None = None
    """The new reads that the preview showed, perhaps none. `None` if there was no preview since the last `share`."""
    preview: int = 0
    """Counts the previews, so that a `share` does not lift one that was made while it was under way."""
    order: dict[str, str] = field(default_factory=dict)
    """The order of reads that the preview showed."""
    channel: str | None = None
    """Of the contribution that the preview showed, if it showed one."""


@dataclass(frozen=True, repr=False)
class Outgoing:
    epoch: Epoch
    id: str
    revision: int
    layer: Layer
    status: Literal["unconfirmed", "stored", "late"] = "unconfirmed"
    """A late one is known to have reached no epoch, and so may go to the next."""
    attempts: int = 0
    """Over all revisions."""
    is_edited: bool = False
    """Whether `layer` has changed since this revision, and the server should be told."""
    corrected: list[str] = field(default_factory=list)
    """Reads that the next revision takes anew."""
    charge: str = ""
    """In the ledger, for a first revision to be refunded if it is late."""
    is_withdrawn: bool = False
    """Whether the server has stored an empty revision. `layer` is also empty once its reads have expired."""
    ones: list[int] | None = None
    """On the split channel, the cells that it sets. It then has only one revision, and cannot be withdrawn."""

    @property
    def message(self) -> Message:
        return Message(self.id, self.revision, self.layer.ratings, self.layer.after)

    @property
    def is_settled(self) -> bool:
        return self.status == "stored" and not self.is_edited

    @property
    def has_more_to_say(self) -> bool:
        """A split one that has arrived can no longer be put right."""
        return not self.is_settled if self.ones is None else self.status == "unconfirmed"

    @property
    def channel(self) -> str:
        return "direct" if self.ones is None else "split"

    def without(self, items: Collection[str]) -> Outgoing:
        """A revision would show which items were no decoys, so a randomised contribution goes whole."""
        if not any(item in self.layer.ratings or item in self.layer.reads or item in self.corrected for item in items):
            return self
        layer = Layer([], {}) if self.layer.local_epsilon else self.layer.without(items)
        corrected = [item for item in self.corrected if item not in items]
        return replace(self, layer=layer, corrected=corrected, is_edited=True, ones=self.ones and [])

    def without_order(self) -> Outgoing:
        edited = replace(self, layer=replace(self.layer, after={}), is_edited=True, ones=self.ones and [])
        return edited if self.layer.after else self


@dataclass(frozen=True, repr=False)
class Spent:
    """Reads that have entered a contribution, and enter no other.

    Each stands under the id sent and as it was recorded, since a later catalogue may give it another id.
    """

    items: frozenset[str] = frozenset()


@dataclass(frozen=True, repr=False)
class LastSplit:
    at: float = 0


def spent(shelf: Shelf) -> frozenset[str]:
    return (shelf.get(Spent) or Spent()).items


def named(shelf: Shelf) -> frozenset[str]:
    """Every read that these documents name."""
    draft = shelf.get(Draft) or Draft()
    return spent(shelf).union(draft.layer.reads if draft.layer else (), draft.shown or (), *draft.order.items())


def show(shelf: Shelf, planned: Outgoing | None) -> None:
    """After a preview. Until the next `share` is over, it may take no other read, and tell no other order."""
    draft = shelf.get(Draft) or Draft()
    layer = draft.layer if planned else None
    shown = frozenset(layer.reads).intersection(layer.ratings) if layer else frozenset()
    order = planned.layer.after if planned else {}
    shelf.put(
        replace(
            draft,
            layer=layer,
            shown=shown,
            preview=draft.preview + 1,
            order=order,
            channel=planned.channel if planned else None,
        )
    )


def lift_preview(shelf: Shelf, only: int | None = None) -> None:
    if (draft := shelf.get(Draft)) and only in (None, draft.preview):
        shelf.put(replace(draft, layer=None, shown=None, order={}))


def redraft(shelf: Shelf, sent: Collection[str] = ()) -> None:
    """A new id and new draws, within what the preview showed."""
    if draft := shelf.get(Draft):
        shown = draft.shown and draft.shown.difference(sent)
        shelf.put(Draft(shown=shown, preview=draft.preview, order=draft.order, channel=draft.channel))


def correct(shelf: Shelf, item: str, *, is_liked: bool) -> None:
    """The reader changed their verdict, so neither the preview's rating nor the one sent should stand."""
    _take_from_draft(shelf, {item})
    outgoing = shelf.get(Outgoing)
    if outgoing and item in outgoing.layer.reads and not (outgoing.layer.local_epsilon and is_liked):
        edited = outgoing.without({item})
        shelf.put(edited if outgoing.layer.local_epsilon else replace(edited, corrected=[*edited.corrected, item]))


def forget(shelf: Shelf, items: Collection[str]) -> None:
    _take_from_draft(shelf, items)
    shelf.put(Spent(spent(shelf).difference(items)))
    if outgoing := shelf.get(Outgoing):
        shelf.put(outgoing.without(items))


def expire(shelf: Shelf, items: Collection[str]) -> None:
    """Like `forget`, except that what the server has stored needs no revision."""
    before = shelf.get(Outgoing)
    forget(shelf, items)
    if before and before.is_settled and (after := shelf.get(Outgoing)):
        layer = replace(after.layer, local_epsilon=before.layer.local_epsilon)
        shelf.put(replace(after, layer=layer, is_edited=False))


def _take_from_draft(shelf: Shelf, items: Collection[str]) -> None:
    if draft := shelf.get(Draft):
        layer, shown = draft.layer and draft.layer.without(items), draft.shown and draft.shown.difference(items)
        shelf.put(replace(draft, layer=layer, shown=shown, order=closed_up(draft.order, items)))
