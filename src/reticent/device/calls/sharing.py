"""Showing a contribution, and the requests that send it."""

import time
from contextlib import suppress
from typing import TYPE_CHECKING

from reticent.device import outbox, sharing, tokens
from reticent.device.calls.consent import ConsentCalls
from reticent.device.ledger import DeviceLedger
from reticent.device.profile import Profile
from reticent.device.protection import Protection, Quiet
from reticent.device.sharing import Contribution
from reticent.device.sync import Published
from reticent.errors import BudgetError, ServerError, SharingError

if TYPE_CHECKING:
    from reticent.device.courier import Courier

_TRIES = 6


class SharingCalls(ConsentCalls):
    def sync(self) -> bool:
        """Fetch and verify the published file, by the same request whatever the history. True if it was new.

        If the reader shares and the site asks for tokens, this also gets one for the epoch, whatever has been read.
        """
        is_new = self._refresh()
        with suppress(SharingError, ServerError):  # `share` will say what is wrong
            with self._open() as profile:
                ledger, cap = DeviceLedger(profile.shelf.db, profile.now), profile.choices.policy.cap
                is_due = self._may_share(profile.choices) and profile.epoch and ledger.is_due(profile.epoch, cap)
            if is_due:
                self._get_token()
        return is_new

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
                planned = profile.sharing(self._pins).compose(as_previewed=False)
            outbox.show(profile.shelf, planned)
            return _shown(planned, profile) if planned else None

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

    def share_when_ready(self, *, wait: bool = False) -> Contribution | None:
        """Automatic sharing, to be called at any time. It makes no request until a contribution is worth its cost.

        For up to five minutes after it has shown itself to a server with tokens or a relay, a device sends nothing.
        `wait` sleeps through that, for a program that will not be there to call again.
        """
        with suppress(SharingError, BudgetError):
            for _ in range(_TRIES):
                with self._open() as profile:
                    if not (self._may_share(profile.choices) and profile.sharing(self._pins).is_worthwhile()):
                        return None
                if not self._quiet_for() and (sent := self._share(automatic=True)):
                    return sent
                if not (wait and (seconds := self._quiet_for())):
                    break
                time.sleep(seconds)
        return None

    def shared(self) -> Contribution | None:
        """What was sent to the epoch that was open at the last `sync`."""
        with self._open() as profile:
            outgoing = sharing.open_contribution(profile.shelf, profile.epoch) if profile.epoch else None
            return (
                _shown(outgoing, profile) if outgoing and outgoing.layer.ratings and outgoing.status != "late" else None
            )

    def withdraw(self) -> bool:
        """Take back the open contribution. False if there is none, its epoch has closed, or it was split."""
        with self._open() as profile:
            is_relayed = profile.published and profile.published.protection.relay and profile.shelf.get(outbox.Outgoing)
        if is_relayed:  # a gateway soon forgets a closed epoch's key, and then cannot even say that it is too late
            self._refresh()
        with self._open() as profile:
            empty = sharing.withdrawal(profile.shelf, profile.epoch) if profile.epoch else None
            if empty and profile.published:  # its id, sent by another way, would show whose it was
                self._pins.require(profile.published.protection, Protection.held(profile.shelf.db))
            parcel = _parcel(empty, profile) if empty else None
        return parcel is not None and self._send(*parcel)[0]

    def _share(self, *, automatic: bool) -> Contribution | None:
        self._require_consent(self._choices())
        late_for = None
        for _ in range(_TRIES):
            self._refresh(uncached=late_for is not None)
            with self._open() as profile:
                self._require_consent(profile.choices)
                step, published = profile.sharing(self._pins), profile.published
                planned = (
                    step.compose(as_previewed=not automatic, automatic=automatic)
                    if not automatic or step.is_worthwhile()
                    else None
                )
                if planned is None or published is None or published.settings is None:
                    return None
                if planned.epoch == late_for:
                    break
                if gateway := published.settings.gateway:
                    self._courier.relay_for(gateway)
                held = tokens.pass_for(profile.shelf, published.tokens)
                lacks_token = published.tokens is not None and not (held and held.token)
                if automatic and not lacks_token and Quiet.seconds_left(profile.shelf.db, profile.now):
                    return None
                if not lacks_token:
                    parcel = _parcel(step.commit(planned), profile)
                    sent = _shown(planned, profile)
            if lacks_token:
                self._get_token()
                continue
            was_stored, may_move_on = self._send(*parcel)
            if was_stored:
                return sent
            if not may_move_on:
                raise SharingError("The epoch has closed, so its contribution can no longer be sent or changed.")
            late_for = planned.epoch
        raise ServerError("The epoch has closed, and the published file does not name the next yet. Share again later.")

    def _refresh(self, *, uncached: bool = False) -> bool:
        """True if there was a newer file. A reader who shares through a relay first asks there whether there is one."""
        with self._open() as profile:
            published, relay = profile.published, Protection.held(profile.shelf.db).relay
            is_usual = published and (self._pins.relay or relay == published.protection.relay)
            may_ask = is_usual and not uncached and self._may_share(profile.choices)
        if published and may_ask and published.protection.relay and self._courier.is_up_to_date(published):
            return False
        is_new = self._mirror.update(self._server(), uncached=uncached)
        with self._open() as profile:
            if profile.published and profile.published.protection.relay:
                Quiet.begin(profile.shelf.db, profile.now)
        return is_new

    def _quiet_for(self) -> float:
        with self._open() as profile:
            return Quiet.seconds_left(profile.shelf.db, profile.now)

    def _get_token(self) -> None:
        with self._open() as profile:
            if (offered := profile.published.tokens if profile.published else None) is None:
                return
            profile.sharing(self._pins)
            asked = tokens.begin(profile.shelf, offered)
        if asked.token is None:
            response = self._courier.ask_for_token(asked.request, offered)
            with self._open() as profile:
                tokens.finish(profile.shelf, asked, response, profile.now)

    def _send(self, outgoing: outbox.Outgoing, published: Published, token: bytes | None) -> tuple[bool, bool]:
        was_stored = self._courier.send(outgoing, published, token)
        with self._open() as profile:
            return was_stored, sharing.settle(profile.shelf, outgoing, was_stored=was_stored, now=profile.now)

    @property
    def _courier(self) -> Courier:
        from reticent.device.courier import Courier  # its cryptography is slow to import, and ranking needs none

        return Courier(self._server(), self._pins.relay, self._token_url, self._token_headers)


def _shown(outgoing: outbox.Outgoing, profile: Profile) -> Contribution:
    return Contribution(outgoing, profile.published.cells if profile.published else None)


def _parcel(outgoing: outbox.Outgoing, profile: Profile) -> tuple[outbox.Outgoing, Published, bytes | None]:
    """All that sending takes, as of one moment."""
    assert profile.published
    held = tokens.pass_for(profile.shelf, profile.published.tokens)
    return outgoing, profile.published, held.token if held else None
