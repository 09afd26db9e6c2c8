"""What this device's contributions have spent. It holds dates and costs, and nothing of what was sent."""

import sqlite3
from dataclasses import astuple, dataclass, replace
from datetime import UTC, date, datetime, timedelta

from msgspec import Struct

from reticent.errors import BudgetError
from reticent.privacy.accounting import Cost, composed, passes_cap
from reticent.wire.publication import Epoch

WINDOW = timedelta(days=30)


class Charge(Struct, frozen=True):
    day: date
    epoch_opened: datetime
    cost: Cost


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
        rows = self._db.execute("SELECT * FROM charges ORDER BY rowid")
        return [Charge(date.fromisoformat(day), datetime.fromisoformat(at), Cost(*cost)) for day, at, *cost in rows]

    def budget(self, cap: float) -> Budget:
        costs = [charge.cost for charge in self.charges()]
        return Budget(cap, composed(self._recent())[0], *composed(costs), len(costs))

    def check(self, epoch: Epoch, cap: float) -> Charge:
        """What one more contribution to this epoch would cost, if the cap allows it."""
        # k contributions under one noise can be k times as long as one, and so cost k² times as much in all.
        earlier, cost = sum(charge.epoch_opened == epoch.opened for charge in self.charges()), epoch.cost
        cost = replace(cost, rho=cost.rho * (2 * earlier + 1))
        if passes_cap(total := composed([*self._recent(), cost])[0], cap):
            raise BudgetError(
                f"Sharing now would bring the last {WINDOW.days} days to ε = {total:.3g}, and the cap is ε = {cap:g}."
            )
        return Charge(self._today, epoch.opened, cost)

    def is_due(self, epoch: Epoch, cap: float) -> bool:
        """Whether a contribution now would spread the cap evenly over the days, and not spend it in the first few."""
        try:
            cost = self.check(epoch, cap).cost
        except BudgetError:
            return False
        allowed = next((count for count in range(1, WINDOW.days) if composed([cost] * (count + 1))[0] > cap), None)
        pause = WINDOW // allowed if allowed else timedelta(0)
        return all(self._today - charge.day >= timedelta(pause.days) for charge in self.charges())

    def add(self, charge: Charge) -> None:
        row = [charge.day.isoformat(), charge.epoch_opened.isoformat(), *astuple(charge.cost)]
        self._db.execute("INSERT INTO charges VALUES (?, ?, ?, ?, ?)", row)

    def take_back(self, epoch: Epoch) -> None:
        """Only for a contribution that is known to have reached no sum."""
        last = "SELECT max(rowid) FROM charges WHERE epoch_opened = ?"
        self._db.execute(f"DELETE FROM charges WHERE rowid = ({last})", [epoch.opened.isoformat()])

    def _recent(self) -> list[Cost]:
        return [charge.cost for charge in self.charges() if self._today - charge.day <= WINDOW]
