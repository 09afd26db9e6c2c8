"""Adding to the history, showing it, moving it and erasing it."""

from datetime import datetime
from typing import TYPE_CHECKING, get_args

from reticent.device import archive, store
from reticent.device.events import Event, Kind, item_id, moment, number
from reticent.device.interest import Interest
from reticent.device.policy import Choices
from reticent.files import FilePath, check_output, replacing
from reticent.models.request import Id

if TYPE_CHECKING:
    from reticent.data.interactions import Source

from reticent.device.calls.base import Base, path_of, yes_or_no


class HistoryCalls(Base):
    def record(
        self,
        item: Id,
        *,
        seconds: float | None = None,
        size: float | None = None,
        links: int = 0,
        links_followed: int = 0,
        at: datetime | float | None = None,
    ) -> None:
        """One visit: how long it lasted, how long the page is, and how many of its links were followed."""
        followed = number("links_followed", links_followed, high=number("links", links))
        visit = Event(
            item_id(item), "visit", moment(at, self._clock()), seconds, size, followed / links if links else None
        )
        with self._open() as profile:
            profile.record(visit.checked())

    def favourite(self, item: Id, on: bool = True) -> None:
        self._judge(item, "favourite", is_set=on)

    def rate(self, item: Id, stars: float | None) -> None:
        """From 1 to 5, in place of the rating that visits would give. `None` takes back a rating or a dislike."""
        self._judge(item, "rating", stars, is_set=stars is not None)

    def dislike(self, item: Id) -> None:
        self._judge(item, "dislike")

    def forget(self, item: Id) -> None:
        """Erase one item. If it is in the open contribution, the next `share` takes it out of that too."""
        with self._open() as profile:
            profile.remove(item_id(item), get_args(Kind))

    def pause(self, paused: bool = True) -> None:
        """While paused, no visit is recorded and no new item enters the history."""
        with self._open() as profile:
            profile.choose(paused=yes_or_no(paused))

    @property
    def paused(self) -> bool:
        return self._choices().paused

    def events(self) -> list[Event]:
        with self._open() as profile:
            return profile.shelf.events()

    def ratings(self) -> Ratings:
        """What the events come to, for each item."""
        with self._open() as profile:
            return Ratings(profile.interests())

    def profiles(self) -> list[str]:
        with store.transaction(self.folder) as db:
            return store.profile_names(db)

    def export(self, path: FilePath) -> None:
        """Write all that the device knows of this profile as JSON."""
        check_output(path_of("path", path), inputs=[self.folder / store.FILE])
        with self._open() as profile, replacing(path, private=True) as out:
            out.write(archive.export(profile.shelf, profile.choices, profile.now))

    def import_profile(self, path: FilePath) -> int:
        """Take over an export's events, steering and ledger, and its policy where stricter. Counts the new events."""
        exported = archive.read(path_of("path", path), self._clock())
        with self._open() as profile:
            return profile.take_over(exported)

    def import_log(self, log: Source, *, visitor: str | None = None) -> int:
        """Add the pages of an Apache-style log. Returns how many were new and had not expired."""
        visits = archive.visits_in(log, visitor, self._clock())
        with self._open() as profile:
            return profile.add_new(visits)

    def erase(self) -> None:
        """Erase this profile's history, steering and choices. It makes no request: to take back, `withdraw` first."""
        with store.transaction(self.folder) as db:
            shelf = store.Shelf(db, self._name)
            choices = shelf.get(Choices)
            shelf.clear()
            if choices and choices.paused:
                shelf.put(Choices(paused=True))
        store.compact(self.folder)

    def _judge(self, item: Id, kind: Kind, stars: float | None = None, *, is_set: bool = True) -> None:
        event = Event(item_id(item), kind, self._clock(), stars=stars)
        with self._open() as profile:
            profile.judge(event.checked() if is_set else event, is_set=yes_or_no(is_set))


class Ratings(dict[str, Interest]):
    def __repr__(self) -> str:
        return f"Ratings({len(self):,} items)"
