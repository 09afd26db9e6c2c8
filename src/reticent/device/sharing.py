"""What the next contribution is, and the bookkeeping before and after it is sent. Nothing here makes a request."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import msgspec

from reticent.device.events import Event
from reticent.device.filtering import Layer, Sieve, fitting_order
from reticent.device.interest import interests
from reticent.device.ledger import DeviceLedger
from reticent.device.naming import public_id
from reticent.device.order import closed_up, order_among
from reticent.device.outbox import Draft, LastSplit, Outgoing, Spent, redraft, spent
from reticent.device.policy import STILL_NEWS, Choices
from reticent.device.store import Shelf
from reticent.device.sync import Published
from reticent.errors import SharingError
from reticent.models.cells import Cells
from reticent.privacy.obfuscation import LOWEST_LIKE, Dice
from reticent.wire.publication import Epoch


class Contribution(dict[str, Any]):
    """The request's whole body, with the keys `id`, `revision`, `ratings` and perhaps `after`. `bytes()` gives it.

    On the split channel it is what the two shares add up to: `id`, the cells that are `ones`, and the `meanings` of
    those. `likes` and `after` are what they were drawn from.
    """

    def __init__(self, outgoing: Outgoing, cells: Cells | None) -> None:
        self._body = outgoing.message.encode()
        if cells and outgoing.ones is not None:
            likes = _likes(outgoing.layer)
            meanings = [[kind, *items] for kind, items in (cells.meaning(one, likes) for one in outgoing.ones)]
            drawn_from = {"likes": likes, "after": outgoing.layer.after}
            self._body = msgspec.json.encode(
                {"id": outgoing.id, "ones": outgoing.ones, "meanings": meanings} | drawn_from, order="sorted"
            )
        super().__init__(json.loads(self._body))
        self.epoch, self.channel = outgoing.epoch.number, outgoing.channel
        self.local_epsilon = outgoing.layer.local_epsilon
        """What randomised response guarantees against the server itself, if it is on."""

    def __bytes__(self) -> bytes:
        return self._body

    def __str__(self) -> str:
        return self._body.decode()

    def __repr__(self) -> str:
        kind = "ratings" if "ratings" in self else "ones"
        return f"Contribution({len(self[kind]):,} {kind}; print it to see them)"


def _likes(layer: Layer) -> list[str]:
    return sorted(item for item, stars in layer.ratings.items() if stars >= LOWEST_LIKE)


def open_contribution(shelf: Shelf, epoch: Epoch) -> Outgoing | None:
    """One whose epoch has closed may have been counted, so it is dropped and its reads stay spent."""
    outgoing = shelf.get(Outgoing)
    if outgoing is None or (outgoing.layer.ratings if outgoing.status == "late" else outgoing.epoch == epoch):
        return outgoing
    shelf.drop(Outgoing)
    return None


class Sharing:
    """Within one transaction. It raises, before anything is changed, if the server's terms rule sharing out."""

    def __init__(
        self, shelf: Shelf, choices: Choices, published: Published, events: Sequence[Event], now: float
    ) -> None:
        self._shelf, self._policy, self._interests = shelf, choices.policy, interests(events, now)
        self._events, self._cells = events, published.cells
        self._is_asked_for_order = self._cells.steps if self._cells else published.model.contents.follows is not None
        self._is_news, self._now = published.model.contents.is_news, now
        self._allows_order = self._policy.share_order and not self._policy.decoys
        self._epoch, self._ledger = published.manifest.epoch, DeviceLedger(shelf.db, now)
        self._sieve, self._public = Sieve(choices, published), partial(public_id, contents=published.model.contents)
        if self._epoch.epsilon > self._policy.max_epsilon or self._epoch.delta > self._policy.max_delta:
            raise SharingError(
                f"The server offers ε = {self._epoch.epsilon:g} and δ = {self._epoch.delta:g}, which is weaker than "
                f"this reader's limit of max_epsilon = {self._policy.max_epsilon:g} and "
                f"max_delta = {self._policy.max_delta:g}."
            )
        self._open = open_contribution(shelf, self._epoch)
        if self._cells and self._open and self._open.ones is None:  # late for the last epoch that was not split
            self._open = None

    def is_worthwhile(self) -> bool:
        """Revisions are never sent just to add reads: a run of them would tell the server when each was made."""
        if self._open:
            return self._open.has_more_to_say
        unshared = (self._interests[item].is_like for item in self._unshared(automatic=True))
        likes = self._new_reads(automatic=True) if self._cells else sum(unshared)
        enough = self._policy.min_news_reads if self._is_news else self._policy.min_reads
        return likes >= enough and self._ledger.is_due(self._epoch, self._policy.cap)

    def compose(self, *, as_previewed: bool, automatic: bool = False) -> Outgoing | None:
        """What would be sent now. With `as_previewed`, reads made since the last preview are left for later."""
        earlier, draft = self._earlier(), self._shelf.get(Draft) or Draft()
        is_bound = as_previewed and draft.shown is not None
        if is_bound and draft.channel not in (None, "split" if self._cells else "direct"):
            raise SharingError("Nothing was shared: the site has changed its channel since the preview. Preview again.")
        if earlier and self._cells:
            return earlier if earlier.has_more_to_say else None
        if self._cells and ((is_bound and draft.channel is None) or not self._new_reads(automatic=automatic)):
            return None
        if earlier and not earlier.is_edited and earlier.status != "stored":
            planned = replace(earlier, epoch=self._epoch)  # a retry
        else:
            kept = earlier.layer if earlier else Layer([], {})
            layer = self._new_layer(kept, draft, as_previewed, automatic)
            self._shelf.put(replace(draft, layer=layer if layer.ratings else None))
            is_owed = self._cells or (earlier and earlier.is_edited and (kept.ratings or self._is_paid_for))
            if not layer.ratings and not is_owed:
                if draft.shown is not None and not self._is_paid_for and self._unshared():
                    self._ledger.check(self._epoch, self._policy.cap)  # it may be why the preview was empty
                return None
            whole = Layer(kept.reads + layer.reads, kept.ratings | layer.ratings, layer.local_epsilon)
            shown = [draft.order, kept.after] if is_bound else None
            planned = Outgoing(self._epoch, draft.id, 1, self._ordered(whole if layer.ratings else kept, shown))
            if self._cells:
                ones = self._cells.ones(_likes(planned.layer), planned.layer.after, Dice(draft.seed).roll)
                planned = replace(planned, ones=ones)
            if earlier:
                waiting = [item for item in earlier.corrected if item not in layer.reads]
                planned = replace(
                    planned, id=earlier.id, revision=earlier.revision + 1, attempts=earlier.attempts, corrected=waiting
                )
        if not self._is_paid_for:
            self._ledger.check(self._epoch, self._policy.cap)
        return planned

    def commit(self, planned: Outgoing) -> Outgoing:
        """Charge, and use up the reads. This must be on disk before the request is made."""
        if not self._is_paid_for:
            self._ledger.add(charge := self._ledger.check(self._epoch, self._policy.cap))
            planned = replace(planned, charge=charge.id)
        if not self._open or self._open.revision != planned.revision:
            redraft(self._shelf, planned.layer.reads)
        if self._cells and not self._open:
            self._shelf.put(LastSplit(self._now))
        reads = set(planned.layer.reads)
        as_recorded = (item for item in self._shelf.items() if self._public(item) in reads)
        self._shelf.put(Spent(spent(self._shelf).union(reads, as_recorded)))
        self._shelf.put(sending := replace(planned, status="unconfirmed", attempts=planned.attempts + 1))
        return sending

    def _new_reads(self, *, automatic: bool) -> int:
        """Since the last split contribution, as they were recorded and before anything is withheld.

        The first server sees whether a report comes, and writes the catalogue and the map of topics. If those had a say
        in it, it could ask about any one item. So a report goes even if nothing is left for it to hold.
        """
        since = (self._shelf.get(LastSplit) or LastSplit()).at
        if automatic and self._is_news:
            since = max(since, self._now - STILL_NEWS)
        firsts = {event.item: event for event in reversed(self._shelf.events())}
        return sum(event.at > since and event.kind != "dislike" for event in firsts.values())

    def _earlier(self) -> Outgoing | None:
        """The open contribution, less what the reader has since chosen to withhold."""
        earlier = self._open and self._open.without(list(filter(self._sieve.withholds, self._open.layer.ratings)))
        keeps_order = self._allows_order and (self._is_asked_for_order or self._is_paid_for)
        return earlier if keeps_order or not earlier else earlier.without_order()

    @property
    def _is_paid_for(self) -> bool:
        """Only one revision is ever summed, so the first pays for all."""
        return self._open is not None and self._open.status != "late"

    def _unshared(self, *, automatic: bool = False) -> list[str]:
        used = set(map(self._public, spent(self._shelf)))
        if automatic and self._is_news:  # older reads would say what is no longer read, and use up the bound
            used |= self._interests.keys() - {
                event.item for event in self._events if event.at >= self._now - STILL_NEWS
            }
        used -= set(map(self._public, self._open.corrected if self._open else ()))
        return [item for item in self._interests if item not in used and self._sieve.passes(item)]

    def _ordered(self, layer: Layer, shown: list[dict[str, str]] | None) -> Layer:
        """After a preview, only with the pairs that follow from the orders which the reader has been shown."""
        is_wanted = self._is_asked_for_order and self._allows_order and not layer.local_epsilon
        after = order_among(layer.ratings, self._events) if is_wanted else {}
        if shown is not None:
            likes = {item for item, stars in layer.ratings.items() if stars >= LOWEST_LIKE}
            seen = {pair for order in shown for pair in closed_up(order, order.keys() - likes).items()}
            after = dict(after.items() & seen)
        return replace(layer, after=fitting_order(after, layer.ratings))

    def _new_layer(self, kept: Layer, draft: Draft, as_previewed: bool, automatic: bool) -> Layer:
        if kept.local_epsilon or (kept.ratings and self._policy.decoys):
            return Layer([], {})  # what a revision adds would be seen to be no decoy
        unshared = self._unshared(automatic=automatic)
        if as_previewed and draft.shown is not None:
            if draft.layer:
                withheld = filter(self._sieve.withholds, draft.layer.ratings)
                left = draft.layer.without(set(draft.layer.reads).difference(unshared).union(withheld))
                return left if left.reads else Layer([], {})
            unshared = [item for item in unshared if item in draft.shown]
        return self._sieve.layer({item: self._interests[item].stars for item in unshared}, kept.ratings, draft.seed)


def withdrawal(shelf: Shelf, epoch: Epoch) -> Outgoing | None:
    """The empty revision to send, if the server may hold anything. The reads stay spent, and so does the budget."""
    outgoing = open_contribution(shelf, epoch)
    if outgoing is None or outgoing.status == "late":
        shelf.drop(Outgoing)
        return None
    if outgoing.is_withdrawn or outgoing.ones is not None:
        return None
    is_retry = outgoing.status == "unconfirmed" and not outgoing.layer.ratings and not outgoing.is_edited
    revision = outgoing.revision + (not is_retry)
    shelf.put(empty := Outgoing(epoch, outgoing.id, revision, Layer([], {}), attempts=outgoing.attempts + 1))
    return empty


def settle(shelf: Shelf, sent: Outgoing, *, was_stored: bool, now: float) -> bool:
    """Record the server's answer. True if the same bytes should now go to the next epoch."""
    outgoing = shelf.get(Outgoing)
    if outgoing is None or (outgoing.id, outgoing.revision, outgoing.epoch) != (sent.id, sent.revision, sent.epoch):
        return False  # erased or overtaken meanwhile
    if was_stored:
        shelf.put(replace(outgoing, status="stored", is_withdrawn=not sent.layer.ratings))
    elif outgoing.attempts == 1 and outgoing.ones is None:  # with two servers, the first one's word is not trusted
        DeviceLedger(shelf.db, now).take_back(outgoing.charge)
        shelf.put(replace(outgoing, status="late", attempts=0))
        return True
    else:
        shelf.drop(Outgoing)
    return False
