"""What this device's contributions have spent. It holds dates and costs, and nothing of what was sent."""

import secrets
import sqlite3
from collections import Counter
from dataclasses import astuple, dataclass, replace
from datetime import UTC, date, datetime, timedelta
from typing import Annotated

from msgspec import Meta, Struct

from reticent.errors import BudgetError
from reticent.privacy.accounting import Cost, composed, passes_cap
from reticent.wire.publication import Epoch

WINDOW = timedelta(days=30)


class Charge(Struct, frozen=True):
    id: Annotated[str, Meta(pattern=r"^[0-9a-f]{32}\Z")]
    """Random, and never sent. It tells charges apart when ledgers are merged."""
    day: date
    epoch_opened: datetime
    cost: Cost
    """Of the contribution alone, as if the epoch had no other from this reader."""


@dataclass(frozen=True)
class Budget:
    cap: float
    epsilon: float
    """Spent in the last 30 days, which is what the cap limits."""
    lifetime_epsilon: float
    """The guarantee that holds for all of this device's contributions together. It never falls."""
    lifetime_delta: float
    contributions: int


class DeviceLedger:
    def __init__(self, db: sqlite3.Connection, now: float) -> None:
        self._db, self._today = db, datetime.fromtimestamp(now, UTC).date()

    def charges(self) -> list[Charge]:
        rows = self._db.execute("SELECT * FROM charges ORDER BY day, rowid")
        return [
            Charge(key, date.fromisoformat(day), datetime.fromisoformat(at), Cost(*cost))
            for key, day, at, *cost in rows
        ]

    def budget(self, cap: float) -> Budget:
        charges = self.charges()
        return Budget(cap, self._recent_epsilon(charges), *composed(_costs(charges)), len(charges))

    def check(self, epoch: Epoch, cap: float) -> Charge:
        """The charge for one more contribution to this epoch, if the cap allows it."""
        charge = Charge(secrets.token_hex(16), self._today, epoch.opened, epoch.cost)
        if passes_cap(total := self._recent_epsilon([*self.charges(), charge]), cap):
            raise BudgetError(
                f"Sharing now would bring the last {WINDOW.days} days to ε = {total:.3g}, and the cap is ε = {cap:g}."
            )
        return charge

    def is_due(self, epoch: Epoch, cap: float) -> bool:
        """Whether a contribution now would spread the cap evenly over the days, and not spend it in the first few."""
        try:
            cost = _costs([*self.charges(), self.check(epoch, cap)])[-1]
        except BudgetError:
            return False
        pause = timedelta(allowance(cost, cap)[1])
        return all(self._today - charge.day >= pause for charge in self.charges())

    def add(self, charge: Charge) -> None:
        """Unless it is there already."""
        row = [charge.id, charge.day.isoformat(), charge.epoch_opened.isoformat(), *astuple(charge.cost)]
        self._db.execute("INSERT OR IGNORE INTO charges VALUES (?, ?, ?, ?, ?, ?)", row)

    def take_back(self, charge: str) -> None:
        """Only for a contribution that is known to have reached no sum."""
        self._db.execute("DELETE FROM charges WHERE id = ?", [charge])

    def _recent_epsilon(self, charges: list[Charge]) -> float:
        costs = zip(charges, _costs(charges), strict=True)
        return composed([cost for charge, cost in costs if self._today - charge.day <= WINDOW])[0]


def allowance(cost: Cost, cap: float) -> tuple[int | None, int]:
    """How many such contributions the cap allows, if under one a day, and the days to leave between them."""
    allowed = next((count for count in range(WINDOW.days) if passes_cap(composed([cost] * (count + 1))[0], cap)), None)
    return allowed, WINDOW.days // allowed if allowed else 0


def _costs(charges: list[Charge]) -> list[Cost]:
    """What each adds. k contributions under one noise can be k times as long as one, and so cost k² times as much."""
    earlier: Counter[datetime] = Counter()
    costs = []
    for charge in charges:
        costs.append(replace(charge.cost, rho=charge.cost.rho * (2 * earlier[charge.epoch_opened] + 1)))
        earlier[charge.epoch_opened] += 1
    return costs
