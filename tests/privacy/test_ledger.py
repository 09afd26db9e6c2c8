import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from reticent import BudgetError, Ledger
from reticent.privacy.accounting import Guarantee
from reticent.privacy.curator import Curator


def cost(epsilon=1, delta=1e-6, selects_items=False):
    return Curator(Guarantee(epsilon, delta), selects_items=selects_items).cost


def test_twelve_builds_come_to_about_four():
    for _ in range(12):
        Ledger().charge("clicks", cost())
    total = Ledger().spending("clicks")
    assert (total.builds, total.delta) == (12, 1e-6)
    assert total.epsilon == pytest.approx(3.87, abs=0.03)
    assert Ledger().spending("orders").epsilon == 0


def test_each_selection_adds_its_delta():
    assert Ledger().charge("clicks", cost(selects_items=True)).delta == pytest.approx(1e-6)
    assert Ledger().charge("clicks", cost(selects_items=True)).delta == pytest.approx(1.5e-6)


def test_a_laxer_delta_never_lowers_the_total():
    before = Ledger().charge("clicks", cost()).epsilon
    assert Ledger().charge("clicks", cost(0.01, 1e-2)).epsilon > before


def test_a_cap_lasts_until_it_is_lifted_and_a_refusal_costs_nothing():
    Ledger().set_cap("clicks", 1)
    Ledger().charge("clicks", cost())
    for refused in (cost(0.1), None):
        with pytest.raises(BudgetError, match="capped at ε = 1"):
            Ledger().charge("clicks", refused)
    Ledger().set_cap("clicks", float("inf"))
    assert Ledger().charge("clicks", cost()).builds == 2


def test_builds_at_the_same_time_cannot_share_the_last_of_a_cap():
    Ledger().set_cap("clicks", 1.5)  # room for two
    with ThreadPoolExecutor(8) as pool:
        outcomes = [pool.submit(Ledger().charge, "clicks", cost()) for _ in range(8)]
    assert sum(outcome.exception() is None for outcome in outcomes) == 2


def test_a_damaged_or_newer_ledger_stops_the_charge():
    Ledger().charge("clicks", cost())
    with closing(sqlite3.connect(Ledger().path)) as db:
        db.execute("PRAGMA user_version = 2")
    with pytest.raises(BudgetError, match="newer"):
        Ledger().charge("clicks", cost())
    Ledger().path.write_text("not a database, and long enough to be read as one" * 9)
    with pytest.raises(BudgetError, match="Cannot use the ledger"):
        Ledger().charge("clicks", cost())
