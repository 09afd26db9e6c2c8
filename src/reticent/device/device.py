"""A device as its user holds it."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from reticent.device import archive, outbox, sharing, store
from reticent.device.events import Event, Kind, item_id, moment, number
from reticent.device.interest import Interest
from reticent.device.ledger import Budget, DeviceLedger
from reticent.device.policy import Choices, Policy
from reticent.device.profile import Profile
from reticent.device.remote import Remote
from reticent.device.sharing import Contribution
from reticent.device.sync import Mirror
from reticent.errors import BudgetError, OptionError, ServerError, SharingError
from reticent.files import FilePath, check_output, replacing
from reticent.models.model import Model, Recommendation
from reticent.models.request import Id, Ids, id_texts

if TYPE_CHECKING:
    from reticent.data.interactions import Source

_EPOCHS_TO_TRY = 4


class Device:
    """One reader's history, kept in `folder`, and all that is done with it. Threads and processes may share a folder.

    Args:
        server: The address of `reticent serve`, or of a proxy in front of it.
        key: The server's public key. Without it, the device trusts the first one that it sees.
        model: A model to rank with until the first `sync`, or with no server at all.
        profile: Keeps the histories and choices of those who share the device apart. They have one ledger.
        opt_out: Whether Global Privacy Control or Do Not Track is on. By default, whether DO_NOT_TRACK is set.
        allow_http: Allow a server that is neither on this machine nor behind HTTPS.
        clock: Gives the time in Unix seconds.
    """

    def __init__(
        self,
        folder: FilePath,
        server: str | None = None,
        *,
        key: str | None = None,
        model: Model | None = None,
        profile: str = "default",
        opt_out: bool | None = None,
        allow_http: bool = False,
        clock: Callable[[], float] = time.time,
    ) -> None:
        if not isinstance(model, Model | None):
            raise OptionError("model must come from reticent.load or reticent.build.")
        if not isinstance(profile, str | int) or not isinstance(opt_out, bool | None):
            raise OptionError("profile must be a name, and opt_out True, False or None.")
        self.folder, self._name = _path("folder", folder).absolute(), item_id(profile, "A profile's name")
        self._clock = clock
        self._remote = None if server is None else Remote.at(server, allow_http=allow_http)
        self._mirror = Mirror(self.folder, key, model)
        self._opt_out = os.environ.get("DO_NOT_TRACK", "0") not in ("", "0") if opt_out is None else opt_out
        with self._open():
            pass

    def __repr__(self) -> str:
        return f"Device({str(self.folder)!r})"

    # The history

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
            profile.choose(paused=_yes_or_no(paused))

    @property
    def paused(self) -> bool:
        return self._choices().paused

    def events(self) -> list[Event]:
        with self._open() as profile:
            return profile.shelf.events()

    def ratings(self) -> "Ratings":
        """What the events come to, for each item."""
        with self._open() as profile:
            return Ratings(profile.interests())

    def profiles(self) -> list[str]:
        with store.transaction(self.folder) as db:
            return store.profile_names(db)

    def export(self, path: FilePath) -> None:
        """Write all that the device knows of this profile as JSON."""
        check_output(_path("path", path), inputs=[self.folder / store.FILE])
        with self._open() as profile, replacing(path, private=True) as out:
            out.write(archive.export(profile.shelf, profile.choices, profile.now))

    def import_profile(self, path: FilePath) -> int:
        """Take over an export's events and ledger, and its policy where stricter. Returns how many events were new."""
        exported = archive.read(_path("path", path), self._clock())
        with self._open() as profile:
            return profile.take_over(exported)

    def import_log(self, log: "Source", *, visitor: str | None = None) -> int:
        """Add the pages of an Apache-style log. Returns how many were new and had not expired."""
        visits = archive.visits_in(log, visitor, self._clock())
        with self._open() as profile:
            return profile.add_new(visits)

    def erase(self) -> None:
        """Erase this profile's history, choices and consent. It makes no request: to take back, `withdraw` first."""
        with store.transaction(self.folder) as db:
            shelf = store.Shelf(db, self._name)
            choices = shelf.get(Choices)
            shelf.clear()
            if choices and choices.paused:
                shelf.put(Choices(paused=True))
        store.compact(self.folder)

    # Ranking

    def sync(self) -> bool:
        """Fetch and verify the published file, by the same request whatever the history. True if it was new."""
        return self._mirror.update(self._server())

    @property
    def model(self) -> Model | None:
        with self._open() as profile:
            return profile.model

    def recommend(self, n: int = 10, **options: Any) -> list[Recommendation]:
        """As `Model.recommend`, for this history. It makes no request, and gives nothing until there is a model."""
        with self._open() as profile:
            model, interests = profile.model, profile.interests()
        history = {item: interest.rating if interest.is_like else 0 for item, interest in interests.items()}
        return model.recommend(history, n, **options) if model else []

    # Choices

    @property
    def should_ask(self) -> bool:
        """Whether to put the question of sharing to the reader."""
        return self._choices().consent is None and not self._opt_out

    @property
    def consents(self) -> bool:
        """An opt-out signal overrides a yes, unless the reader gave it with the signal already on."""
        return self._may_share(self._choices())

    def consent(self, agrees: bool) -> None:
        with self._open() as profile:
            profile.choose(consent=_yes_or_no(agrees), despite_signal=bool(self._opt_out))

    @property
    def policy(self) -> Policy:
        return self._choices().policy

    def set_policy(self, **changes: Any) -> None:
        """Change some fields of the `Policy`."""
        with self._open() as profile:
            profile.set_policy(profile.choices.policy.changed(**changes))

    def withhold(self, items: Ids = (), *, categories: Ids = ()) -> None:
        """Never share these either. A category may also be a tag, topic or address prefix, and must cover an item."""
        with self._open() as profile:
            profile.withhold(id_texts(items), id_texts(categories))

    @property
    def budget(self) -> Budget:
        with self._open() as profile:
            return DeviceLedger(profile.shelf.db, profile.now).budget(profile.choices.policy.cap)

    # Sharing

    def preview(self) -> Contribution | None:
        """Exactly what `share` will send once the reader agrees, or `None` if it would send nothing."""
        with self._open() as profile:
            has_synced = profile.published is not None
        if not has_synced:
            self.sync()
        planned = None
        with self._open() as profile:
            outbox.lift_preview(profile.shelf)
            with suppress(SharingError, BudgetError):
                planned = profile.sharing().compose(as_previewed=False)
            outbox.show(profile.shelf, anything=planned is not None)
        return Contribution(planned) if planned else None

    def share(self) -> Contribution | None:
        """Send what was previewed, and return it; `None` if there is nothing new. After an error, call it again.

        While its epoch is open, this replaces the earlier contribution at no further cost.
        """
        with self._open() as profile:
            draft = profile.shelf.get(outbox.Draft)
        sent = self._share(automatic=False)
        if draft and draft.shown is not None:
            with self._open() as profile:
                outbox.lift_preview(profile.shelf, only=draft.preview)
        return sent

    def share_when_ready(self) -> Contribution | None:
        """Automatic sharing, to be called at any time. It makes no request until a contribution is worth its cost."""
        try:
            with self._open() as profile:
                is_ready = self._may_share(profile.choices) and profile.sharing().is_worthwhile()
            return self._share(automatic=True) if is_ready else None
        except (SharingError, BudgetError):
            return None

    def shared(self) -> Contribution | None:
        """What was sent to the epoch that was open at the last `sync`."""
        with self._open() as profile:
            outgoing = sharing.open_contribution(profile.shelf, profile.epoch) if profile.epoch else None
        return Contribution(outgoing) if outgoing and outgoing.layer.ratings and outgoing.status != "late" else None

    def withdraw(self) -> bool:
        """Take back the open contribution. False if there is none, or its epoch has closed."""
        with self._open() as profile:
            empty = sharing.withdrawal(profile.shelf, profile.epoch) if profile.epoch else None
        return empty is not None and self._send(empty)[0]

    def _share(self, *, automatic: bool) -> Contribution | None:
        self._require_consent(self._choices())
        late_for = None
        for _ in range(_EPOCHS_TO_TRY):
            self._mirror.update(self._server(), uncached=late_for is not None)
            with self._open() as profile:
                self._require_consent(profile.choices)
                step = profile.sharing()
                planned = step.compose(as_previewed=not automatic) if not automatic or step.is_worthwhile() else None
                if planned is None:
                    return None
                if planned.epoch == late_for:
                    break
                sending = step.commit(planned)
            was_stored, may_move_on = self._send(sending)
            if was_stored:
                return Contribution(sending)
            if not may_move_on:
                raise SharingError("The epoch has closed, so its contribution can no longer be changed.")
            late_for = sending.epoch
        raise ServerError("The epoch has closed, and the published file does not name the next yet. Share again later.")

    def _send(self, outgoing: outbox.Outgoing) -> tuple[bool, bool]:
        was_stored = self._server().send(outgoing.epoch.number, outgoing.message.encode())
        with self._open() as profile:
            return was_stored, sharing.settle(profile.shelf, outgoing, was_stored=was_stored, now=profile.now)

    @contextmanager
    def _open(self) -> Iterator[Profile]:
        with store.transaction(self.folder) as db:
            yield Profile.opened(db, self._name, self._mirror, self._clock())

    def _judge(self, item: Id, kind: Kind, stars: float | None = None, *, is_set: bool = True) -> None:
        event = Event(item_id(item), kind, self._clock(), stars=stars)
        with self._open() as profile:
            profile.judge(event.checked() if is_set else event, is_set=_yes_or_no(is_set))

    def _choices(self) -> Choices:
        with self._open() as profile:
            return profile.choices

    def _server(self) -> Remote:
        if self._remote is None:
            raise OptionError("This device has no server. Give one with Device(folder, server=...).")
        return self._remote

    def _may_share(self, choices: Choices) -> bool:
        return bool(choices.consent) and (choices.despite_signal or not self._opt_out)

    def _require_consent(self, choices: Choices) -> None:
        if not self._may_share(choices):
            reason = "has an opt-out signal on" if choices.consent else "has not agreed to it; see consent()"
            raise SharingError(f"Nothing was shared: the reader {reason}.")


class Ratings(dict[str, Interest]):
    def __repr__(self) -> str:
        return f"Ratings({len(self):,} items)"


def _path(name: str, value: FilePath) -> Path:
    if not isinstance(value, str | os.PathLike) or not os.fspath(value) or "\0" in str(value):
        raise OptionError(f"{name} must be a path, as text or a Path.")
    return Path(value)


def _yes_or_no(answer: bool) -> bool:
    """The text "false" from a form must not pass for a yes."""
    if not isinstance(answer, bool):
        raise OptionError("Give True or False.")
    return answer
