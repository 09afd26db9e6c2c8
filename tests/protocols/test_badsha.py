import numpy as np
import pytest

from rated import dense_ratings
from reticent.data.interactions import read_interactions
from reticent.errors import MessageError
from reticent.protocols import badsha, simulate
from reticent.protocols.canny import elgamal, group
from reticent.protocols.options import Options
from reticent.protocols.trial import Size, Trial

RATINGS = dense_ratings(12, 5, 0.9)[0]


@pytest.fixture(scope="module")
def report():
    return simulate("badsha", RATINGS, transcripts=True)


def test_the_worked_example():
    secret = group.random_scalar()
    key = group.times_base(secret)
    scores = [badsha.weighed(badsha.encrypted(row, key), [[80, 20]], key) for row in ([4, 2], [1, 1])]
    assert badsha.decrypted(b"".join(scores), secret, 1000) == [360, 100]


def test_predictions_are_those_of_item_cosines_up_to_rounding(report):
    table = Trial.of(read_interactions(RATINGS), Options(), Size(99, 99), Size(99, 99)).table
    unit, means = np.nan_to_num(table) / np.linalg.norm(np.nan_to_num(table), axis=0), np.nanmean(table, axis=0)
    cosines = unit.T @ unit - np.eye(5)
    expected = means + np.nan_to_num(table - means) @ cosines / np.maximum(~np.isnan(table) @ cosines, 1e-9)
    found = {n: result / 10 for n in range(12) if (result := report.run.results[f"reader {n}"]) is not None}
    assert len(found) > 5
    assert np.array(list(found.values())) == pytest.approx(expected[list(found)], abs=0.15)
    assert report.accuracy["largest_difference_from_plaintext"] == 0


def test_the_server_gets_only_points_that_hide_their_values_and_readers_nothing_from_each_other(report):
    messages = [m for m in report.run.transcripts["server"].messages if m.topic != "proof"]
    assert {m.topic for m in messages} == {"part of key", "contribution", "share", "query"}
    points = [point for m in messages for point in group.read_points(m.body, len(m.body) // 32)]
    assert len(set(points)) == len(points)
    assert not set(points) & {group.times_base(value) for value in range(-50, 2501)}
    heard = {(m.sender, m.topic) for n in range(12) for m in report.run.transcripts[f"reader {n}"].messages}
    assert heard == {("server", topic) for topic in ("key", "total", "means", "scores")}


def test_the_total_stays_shut_without_one_readers_share(report):
    total = next(m.body for m in report.run.transcripts["reader 0"].messages if m.topic == "total")
    first = elgamal.Ciphertext.read(total, 25).bodies[0]
    shares = [m.body[:32] for m in report.run.transcripts["server"].messages if m.topic == "share"]
    assert group.logarithms([group.subtract(first, group.total(shares))], 1000) == [report.run.results["server"][0]]
    with pytest.raises(MessageError):
        group.logarithms([group.subtract(first, group.total(shares[1:]))], 1000)


def test_a_false_share_is_attributed(monkeypatch):
    honest = elgamal.decryption_share

    def lying(total, parts, name):
        return honest(total, [part + (name == "reader 3") for part in parts], name)

    monkeypatch.setattr(elgamal, "decryption_share", lying)
    with pytest.raises(MessageError, match="share of reader 3"):
        simulate("badsha", RATINGS)


def test_separate_processes_give_the_same_result(report):
    assert simulate("badsha", RATINGS, processes=True).accuracy == report.accuracy
