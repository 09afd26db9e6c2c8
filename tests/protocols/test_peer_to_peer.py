import math
from itertools import product

import numpy as np
import pytest

from rated import dense_ratings
from reticent.data.interactions import read_interactions
from reticent.data.ratings import levels_of
from reticent.protocols import berkovsky, lathia, neighbours, shokri, simulate
from reticent.protocols.options import Options

RATINGS = dense_ratings(120, 40, 0.6)[0]
STARS = RATINGS.with_columns(RATINGS["rating"].round())


def trial_of(ratings, queries=20):
    return neighbours.trial_of(read_interactions(ratings), Options(queries=queries))


def received(report, role):
    return [m for one in report.run.transcripts.values() if one.role == role for m in one.messages]


def number(name):
    return int(name.split()[-1])


def test_with_no_obfuscation_and_everyone_answering_berkovsky_is_central_knn():
    trial = trial_of(dense_ratings(200, 40, 0.7)[0])
    faces = [berkovsky.Obfuscated(row.astype(np.float32)) for row in trial.table]
    _, predictions, _ = neighbours.consult(trial, faces, Options())
    assert predictions == pytest.approx(neighbours.central(trial), abs=1e-4)
    # One super-peer chooses the same neighbours as the asker would.
    assert neighbours.consult(trial, faces, Options(), super_peers=1)[1] == pytest.approx(predictions)


def test_super_peers_hide_the_asker_from_peers_and_the_peers_from_the_asker():
    report = simulate("berkovsky", STARS, queries=20, super_peers=4, asked=0.5, transcripts=True)
    messages = received(report, "reader")
    assert {(m.sender.split()[0], m.topic) for m in messages} == {("super-peer", "query"), ("super-peer", "votes")}
    assert sum(m.topic == "query" for m in messages) == pytest.approx(20 * 120 / 2, rel=0.03)
    assert sum(m.topic == "votes" for m in messages) == 20 * 4
    assert not any(b"reader" in m.body for m in messages)


def test_a_replaced_rating_never_leaves_its_reader():
    options = {"queries": 20, "super_peers": 0, "transcripts": True}
    report = simulate("berkovsky", STARS, obfuscate="Neutral", rate=1, **options)
    shown = [neighbours.QUERY.read(m.body)[2].tobytes() for m in received(report, "reader")]
    assert set(np.concatenate([berkovsky.PROFILE.read(body)[1] for body in shown])) == {3}
    assert report.privacy == {"privacy_loss": pytest.approx(0, abs=1e-9), "ratings_in_replies": 0}


def test_a_peer_gives_everyone_the_same_obfuscated_rating():
    report, trial = simulate("berkovsky", STARS, queries=20, super_peers=0, rate=0.5, transcripts=True), trial_of(STARS)
    told = {}
    for reply in (m for m in received(report, "reader") if m.topic == "reply"):
        *_, places, deviations = neighbours.REPLY.read(reply.body)
        for item, deviation in zip(trial.wanted(number(reply.recipient))[places], deviations, strict=True):
            told.setdefault((reply.sender, item), []).append(deviation)
    assert max(map(len, told.values())) > 2
    assert all(len(set(values)) == 1 for values in told.values())
    assert report.privacy["epsilon_per_rating"] == pytest.approx(math.log(6))
    assert report.privacy["ratings_in_replies"] == len(told) / report.data["ratings"]


def test_lathias_bounds_hold_for_all_profiles_of_four_items():
    profiles, probe = np.array(list(product((-1, 0, 1), repeat=4))), np.array([1, -1, -1, 1])
    for a, b in product(profiles, repeat=2):
        (least, most), (fewest, greatest) = lathia.bounds(*(lathia.Counts.between(own, probe) for own in (a, b)))
        assert least <= (a * b > 0).sum() <= most
        assert fewest <= (a * b == 0).sum() <= greatest


def test_lathias_estimate_is_exact_where_the_counts_decide_it():
    same, opposite = lathia.Counts(4, 0, 0), lathia.Counts(0, 4, 0)
    assert [lathia.estimate(same, other) for other in (same, opposite, lathia.Counts(3, 1, 0))] == [1, -1, 0.5]
    assert lathia.estimate(same, lathia.Counts(0, 0, 4)) == 0


def test_lathias_askers_show_three_counts_and_no_rating():
    report, trial = simulate("lathia", STARS, queries=20, transcripts=True), trial_of(STARS)
    queries = [m for m in received(report, "reader") if m.topic == "query"]
    assert len(queries) == 20 * 119
    for query in queries[::50]:
        _, items, introduction = neighbours.QUERY.read(query.body)
        [counts] = lathia.COUNTS.read(introduction.tobytes())
        assert (len(counts), counts.sum(), list(items)) == (3, 40, list(trial.wanted(number(query.sender))))
    assert report.accuracy["mae"] < report.accuracy["own_mean_mae"]


def test_shokris_privacy_weighs_rare_items_most():
    assert shokri.privacy([0], [0, 1], np.array([4, 1])) == pytest.approx(0.8)


def test_with_no_contacts_shokri_has_no_privacy_and_loses_nothing():
    report = simulate("shokri", STARS, contacts=0)
    assert report.privacy == {"privacy": 0, "own_share_of_uploads": 1}
    assert report.accuracy["rmse"] == pytest.approx(report.accuracy["central_rmse"])


def test_shokris_server_gets_one_mixed_profile_in_which_own_ratings_stand():
    report, table = simulate("shokri", RATINGS, contacts=1, transcripts=True), trial_of(RATINGS).table
    uploads, raters = received(report, "server"), (~np.isnan(table)).sum(axis=0)
    assert [m.topic for m in uploads] == ["profile"] * 120
    for upload in uploads:
        (items, ratings), own = shokri.ENTRIES.read(upload.body), table[number(upload.sender)]
        assert (np.diff(items) > 0).all()
        assert list(ratings[~np.isnan(own[items])]) == list(own[~np.isnan(own)])
    for gift in (m for m in received(report, "reader") if m.topic == "entries"):
        giver, taker = (~np.isnan(table[number(name)]) for name in (gift.sender, gift.recipient))
        count = math.ceil(giver.sum() * (giver & taker).sum() / (giver | taker).sum())
        assert sorted(raters[shokri.ENTRIES.read(gift.body)[0]]) == sorted(raters[giver])[:count]
    assert 0.05 < report.privacy["privacy"] < 1


def test_separate_processes_give_the_same_result():
    together, apart = (simulate("berkovsky", STARS, queries=10, rate=0, asked=0.7, processes=p) for p in (False, True))
    assert apart.accuracy == together.accuracy
    assert [r.bytes_sent for r in apart.roles] == [r.bytes_sent for r in together.roles]


def test_no_repr_shows_a_profile():
    [upload, *_] = received(simulate("shokri", STARS, readers=4, contacts=0, transcripts=True), "server")
    assert repr(upload) == f"Message('reader 0', 'server', 'profile', {len(upload.body)} bytes)"


def shown_in(report):
    introductions = [
        neighbours.QUERY.read(m.body)[2].tobytes() for m in received(report, "super-peer") if m.topic == "query"
    ]
    return np.concatenate([berkovsky.PROFILE.read(body)[1] for body in introductions])


def test_on_a_continuous_scale_a_true_rating_looks_like_a_replaced_one():
    options = {"queries": 20, "super_peers": 1, "asked": 0, "transcripts": True}
    assert len(set(shown_in(simulate("berkovsky", RATINGS, rate=0, **options)))) > 200
    report = simulate("berkovsky", RATINGS, **options)
    assert set(shown_in(report)) <= set(levels := levels_of(RATINGS["rating"].to_numpy().astype(np.float32)))
    assert report.privacy["epsilon_per_rating"] == pytest.approx(math.log(1 + len(levels) * 0.7 / 0.3))


def test_a_substitute_comes_from_the_stated_scale():
    options = {"readers": 4, "rate": 1, "rating_scale": (1, 10), "transcripts": True}
    assert set(shown_in(simulate("berkovsky", STARS, obfuscate="positive", **options))) == {10}
