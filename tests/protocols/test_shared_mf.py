import numpy as np
import polars as pl
import pytest

from reticent.data.interactions import read_interactions
from reticent.data.options import ReadOptions
from reticent.errors import MessageError
from reticent.protocols import shared_mf, sharing, simulate
from reticent.protocols.options import Options
from reticent.protocols.sharing import FIRST, SECOND
from reticent.protocols.transport import Party, run
from reticent.protocols.trial import Trial


@pytest.fixture(scope="module")
def ratings():
    rng = np.random.default_rng(0)
    table = 3 + rng.normal(size=(60, 2)) @ rng.normal(size=(2, 50)) * 0.8 + rng.normal(0, 0.2, (60, 50))
    users, items = np.nonzero(rng.random(table.shape) < 0.8)
    return pl.DataFrame({"user": users, "item": items, "rating": table[users, items].clip(1, 5)})


@pytest.fixture(scope="module")
def trial(ratings):
    return Trial.of(read_interactions(ratings, ReadOptions()), Options(), shared_mf.USUAL, shared_mf.MOST)


def test_it_gives_the_plaintext_factors_and_learns_tastes(ratings):
    report = simulate("shared-mf", ratings, quiet=True)
    assert report.accuracy["largest_difference_from_plaintext"] == 0
    assert report.accuracy["rmse"] < 0.6 * ratings["rating"].std()
    assert "garbled circuits" in report.notes[0]


def test_it_ends_where_alternating_least_squares_in_floating_point_would_stay(trial):
    terms = shared_mf.Terms(trial.items, 2, 40, trial.scale)
    table = run(shared_mf.parties(trial, terms)).results[FIRST][0].astype(float)
    given = trial.table - 3
    mean = np.nanmean(given)

    def ridge(targets, factors, doubt):
        rated = ~np.isnan(targets)
        inputs = np.column_stack([np.ones(rated.sum()), factors[rated]])
        penalty = np.diag([5, *[10 + doubt * rated.sum()] * 2])
        return np.linalg.solve(inputs.T @ inputs + penalty, inputs.T @ targets[rated])

    readers = np.array([ridge(row - table[:, 0], table[:, 1:], 0) for row in given])
    items = np.array([ridge(column - mean - readers[:, 0], readers[:, 1:], 0.02) for column in given.T])
    np.testing.assert_allclose(table - [mean, 0, 0], items, atol=0.003)


def test_neither_server_receives_anything_but_random_numbers_from_a_reader(trial):
    terms = shared_mf.Terms(trial.items, 2, 3, trial.scale)
    transcripts = run(shared_mf.parties(trial, terms), keep=True).transcripts
    keys = {m.sender: m.body for m in transcripts[SECOND].messages if m.sender != FIRST}
    assert {m.topic for m in transcripts[SECOND].messages} == {"key", "counted"}
    assert {(m.sender, m.topic) for m in transcripts["reader 1"].messages} == {(FIRST, "call")}
    assert len(set(keys.values())) == len(trial.known)
    assert not any(key in message.body for key in keys.values() for message in transcripts[FIRST].messages)

    shares = [m for m in transcripts[FIRST].messages if m.topic == "share"]
    assert len({len(m.body) for m in shares}) == 2  # the census and a gradient, whatever was rated
    words = np.frombuffer(b"".join(m.body for m in shares), np.uint32)
    assert len(np.unique(words)) > len(words) - 10  # a mask used twice would show at the unrated items
    expected = len(words) * 4 / 256
    assert ((np.bincount(words.view(np.uint8)) - expected) ** 2 / expected).sum() < 420  # χ² on 255 degrees


async def babbler(link, key):
    link.send(SECOND, "key", key)
    await link.receive("call")
    link.send(FIRST, "share", b"short")


def test_malformed_messages_are_attributed_and_change_nothing(trial):
    terms = shared_mf.Terms(trial.items, 2, 2, trial.scale)
    cheats = [Party("reader 98", babbler, b""), Party("reader 99", babbler, bytes(32))]
    table, faults = run([*shared_mf.parties(trial, terms), *cheats]).results[FIRST]
    assert [(fault.party, fault.what) for fault in faults] == [("reader 98", "key"), ("reader 99", "share")]
    np.testing.assert_equal(table, shared_mf.in_the_clear(trial.known, terms))


def test_one_readers_numbers_are_never_opened(trial):
    with pytest.raises(MessageError, match="Fewer than two readers"):
        run(shared_mf.parties(trial, shared_mf.Terms(trial.items, 2, 2, trial.scale))[:3])


def test_the_largest_sum_does_not_wrap():
    assert int(sharing.rounded(np.array([1e9]))[0]) * sharing.MAX_READERS < 2**31
