"""The reader's consent and policy, and the requests that send a contribution."""

from contextlib import suppress
from typing import Any

from reticent.device import outbox, sharing
from reticent.device.calls.base import Base, yes_or_no
from reticent.device.ledger import Budget, DeviceLedger
from reticent.device.policy import Choices, Policy
from reticent.device.sharing import Contribution
from reticent.errors import BudgetError, ServerError, SharingError
from reticent.models.request import Ids, id_texts

_EPOCHS_TO_TRY = 4


class SharingCalls(Base):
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
            profile.choose(consent=yes_or_no(agrees), despite_signal=bool(self._opt_out))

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
            outbox.show(profile.shelf, planned)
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
                planned = (
                    step.compose(as_previewed=not automatic, automatic=automatic)
                    if not automatic or step.is_worthwhile()
                    else None
                )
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

    def _may_share(self, choices: Choices) -> bool:
        return bool(choices.consent) and (choices.despite_signal or not self._opt_out)

    def _require_consent(self, choices: Choices) -> None:
        if not self._may_share(choices):
            reason = "has an opt-out signal on" if choices.consent else "has not agreed to it; see consent()"
            raise SharingError(f"Nothing was shared: the reader {reason}.")
