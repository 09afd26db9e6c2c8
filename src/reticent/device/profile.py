"""One reader's state within one transaction. Every change to the history goes through here, to reach the outbox too."""

import sqlite3
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, cached_property
from operator import attrgetter
from typing import Any

import msgspec

from reticent.device import archive, outbox
from reticent.device.events import DAY, Event
from reticent.device.interest import Interest, interests
from reticent.device.naming import public_id
from reticent.device.policy import Choices, Policy
from reticent.device.protection import Pins, Protection
from reticent.device.sharing import Sharing
from reticent.device.steering.settings import UNSTEERED, Steering
from reticent.device.store import Shelf, profile_names
from reticent.device.sync import Mirror, Published
from reticent.device.withholding import require_matches
from reticent.errors import OptionError, SharingError
from reticent.models.model import Model
from reticent.wire.publication import Epoch

_REPLACES = {"favourite": ["favourite"], "rating": ["rating", "dislike"], "dislike": ["rating", "dislike", "favourite"]}


class Profile:
    def __init__(self, shelf: Shelf, mirror: Mirror, now: float) -> None:
        self.shelf, self._mirror, self.now = shelf, mirror, now
        self._stored = shelf.get(Choices)
        self.choices = self._stored or Choices()

    @classmethod
    def opened(cls, db: sqlite3.Connection, name: str, mirror: Mirror, now: float) -> Profile:
        """All profiles expire, so that one which nobody opens is not kept for ever."""
        profiles = {each: cls(Shelf(db, each), mirror, now) for each in {name, *profile_names(db)}}
        for profile in profiles.values():
            profile._expire()
        return profiles[name]

    @property
    def _since(self) -> float:
        return self.now - self.choices.policy.keep_days * DAY

    @cached_property
    def published(self) -> Published | None:
        return self._mirror.current(self.shelf.db)

    @property
    def model(self) -> Model | None:
        return self.published.model if self.published else self._mirror.stand_in

    @property
    def epoch(self) -> Epoch | None:
        return self.published.manifest.epoch if self.published else None

    @property
    def steering(self) -> Steering:
        return self.shelf.get(Steering) or UNSTEERED

    def events(self) -> list[Event]:
        """Under the site's own ids."""
        public = cache(self._public)
        return [
            event if (item := public(event.item)) == event.item else msgspec.structs.replace(event, item=item)
            for event in self.shelf.events()
        ]

    def interests(self) -> dict[str, Interest]:
        return interests(self.events(), self.now)

    def sharing(self, pins: Pins) -> Sharing:
        if self.published is None:
            raise SharingError("The device has not fetched the server's terms yet; see sync().")
        if self.published.settings is None:
            raise SharingError("The site is between two epochs, and takes nothing for now. Share again later.")
        pins.require(self.published.protection, Protection.held(self.shelf.db))
        self._begin()
        return Sharing(self.shelf, self.choices, self.published, self.events(), self.now)

    def record(self, visit: Event) -> None:
        if not self.choices.paused and visit.at >= self._since:
            self._add([visit])

    def add_new(self, events: Iterable[Event]) -> int:
        """Importing the same events again adds nothing."""
        if self.choices.paused:
            raise OptionError("Nothing was imported, because recording is paused. Call pause(False) first.")
        identity = attrgetter("item", "kind", "at")
        held, new = Counter(map(identity, self.shelf.events())), []
        for event in events:
            held[identity(event)] -= 1
            if held[identity(event)] < 0 and event.at >= self._since:
                new.append(event)
        self._add(new)
        return len(new)

    def judge(self, verdict: Event, *, is_set: bool) -> None:
        item, spellings = self._public(verdict.item), self._spellings(verdict.item, self.shelf.items())
        for spelling in spellings:
            self.shelf.remove(spelling, _REPLACES[verdict.kind])
        if is_set and (spellings or not self.choices.paused):
            self._add([verdict])
        if not spellings:
            return
        names = self._spellings(item, outbox.named(self.shelf))
        if interest := self.interests().get(item):
            for name in names:
                outbox.correct(self.shelf, name, is_liked=interest.is_like)
        else:
            outbox.forget(self.shelf, names)

    def remove(self, item: str, kinds: Iterable[str]) -> None:
        for spelling in self._spellings(item, self.shelf.items()):
            self.shelf.remove(spelling, kinds)
        outbox.forget(self.shelf, {item, self._public(item), *self._spellings(item, outbox.named(self.shelf))})

    def choose(self, **changes: Any) -> None:
        self.choices = replace(self.choices, **changes)
        self.shelf.put(self.choices)

    def steer(self, steering: Steering) -> None:
        self._begin()
        self.shelf.put(steering)

    def set_policy(self, policy: Policy) -> None:
        if policy.obfuscation != self.choices.policy.obfuscation:
            outbox.redraft(self.shelf)
        if policy != self.choices.policy:
            self.choose(policy=policy)
            self._expire()

    def withhold(self, items: Iterable[str], categories: list[str]) -> None:
        """The last preview stands, less these."""
        if categories and self.published:
            require_matches(categories, self.published.model.contents)
        policy = self.choices.policy
        self.choose(
            policy=policy.changed(
                withheld_items=policy.withheld_items.union(items),
                withheld_categories=policy.withheld_categories.union(categories),
            )
        )

    def take_over(self, exported: archive.Archive) -> int:
        """No more can leave than before, and the history already here is kept neither longer nor shorter."""
        policy = self.choices.policy.tightened(exported.policy)
        if policy.keep_days == Policy().keep_days and not self.shelf.items():
            policy = replace(policy, keep_days=exported.policy.keep_days)
        self.set_policy(policy)
        added = self.add_new(exported.events)
        self.steer(self.steering.merged(exported.steering))
        archive.merge_ledger(self.shelf, exported, self.now)
        self._drop_traces()
        return added

    def _add(self, events: list[Event]) -> None:
        self._begin()
        self.shelf.add(events)

    def _begin(self) -> None:
        """A profile exists, and has a lasting secret, from when its choices are first stored."""
        if self._stored is None:
            self.shelf.put(self.choices)

    def _expire(self) -> None:
        if self.shelf.remove_before(self._since):
            self._drop_traces()

    def _drop_traces(self) -> None:
        if named := outbox.named(self.shelf):
            remaining = set(map(self._public, self.shelf.items()))
            outbox.expire(self.shelf, {item for item in named if self._public(item) not in remaining})

    def _public(self, item: str) -> str:
        return public_id(item, self.model.contents if self.model else None)

    def _spellings(self, item: str, among: Iterable[str]) -> list[str]:
        public = self._public(item)
        return [each for each in among if self._public(each) == public]
