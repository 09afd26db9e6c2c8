"""The reader's consent, policy and budget. None of these makes a request."""

from typing import Any

from reticent.device.calls.base import Base, yes_or_no
from reticent.device.ledger import Budget, DeviceLedger
from reticent.device.policy import Choices, Policy
from reticent.errors import SharingError
from reticent.models.request import Ids, id_texts


class ConsentCalls(Base):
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

    def accept_channel(self) -> None:
        """The reader agrees to go on sharing, though the site has dropped or changed its second server or relay."""
        with self._open() as profile:
            if profile.published is None or profile.published.settings is None:
                raise SharingError("There are no terms to accept yet. Call sync(), perhaps after the next epoch opens.")
            profile.published.protection.hold(profile.shelf.db)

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

    def _may_share(self, choices: Choices) -> bool:
        return bool(choices.consent) and (choices.despite_signal or not self._opt_out)

    def _require_consent(self, choices: Choices) -> None:
        if not self._may_share(choices):
            reason = "has an opt-out signal on" if choices.consent else "has not agreed to it; see consent()"
            raise SharingError(f"Nothing was shared: the reader {reason}.")
