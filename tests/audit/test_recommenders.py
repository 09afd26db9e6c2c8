from collections import Counter, defaultdict

import numpy as np
import pytest
from scipy import stats

from reticent.audit import audit, canaries
from reticent.audit.canaries import empirical_epsilon, epsilon_at_least
from reticent.audit.membership import membership_inference
from reticent.audit.records import in_order
from reticent.audit.related import related_items_inference, risen
from reticent.audit.subjects import ours
from reticent.audit.sybils import sybil_inference
from reticent.audit.worlds import World
from reticent.data.histories import Histories
from reticent.data.interactions import read_interactions
from reticent.data.sample import generate_sample
from reticent.privacy import curator
from reticent.privacy.accounting import Guarantee

CLAIM = Guarantee(1, 1e-6)
ATTACKS = {
    membership_inference: "knn",
    sybil_inference: "user-knn:neighbours=20",
    related_items_inference: "knn",
    empirical_epsilon: "knn",
}


@pytest.fixture(autouse=True)
def fewer_canaries(monkeypatch):
    """These can show an ε of up to 5.4, and their builds are much smaller."""
    monkeypatch.setattr(canaries, "_CANARIES", 800)
    monkeypatch.setattr(canaries, "_GUESSES_AT_EACH_END", (50, 150, 340))


@pytest.fixture(scope="module")
def world(public_data):
    return World.of(in_order(read_interactions(public_data / "ml-100k" / "u.data")), None, 250, 0)


@pytest.mark.parametrize("attack", ATTACKS)
def test_each_attack_beats_its_baseline_against_neighbourhoods(attack, world):
    outcome = attack(ours(ATTACKS[attack], CLAIM, None), world, 0)
    assert outcome.figure.low > outcome.baseline.high
    assert (outcome.risk, outcome.bound) == ("high", None)


@pytest.mark.parametrize("attack", ATTACKS)
def test_each_attack_stays_within_the_bound_against_the_default(attack, world):
    assert attack(ours("default", CLAIM, None), world, 0).bound.holds


def test_a_claim_is_refuted_when_the_noise_is_all_but_gone(world, monkeypatch):
    sample = curator.discrete_gaussian
    monkeypatch.setattr(curator, "discrete_gaussian", lambda sigma, size: sample(sigma // 1000, size))
    outcome = empirical_epsilon(ours("default:ratings=0", CLAIM, None), world, 0)
    assert outcome.figure.value > 3
    assert outcome.details["the bound for a build without noise"].value > 5
    assert (outcome.risk, outcome.bound.holds) == ("high", False)


def test_the_bound_on_epsilon_is_sound_and_tight_for_randomised_response():
    right = np.random.default_rng(0).binomial(1000, np.e / (1 + np.e), 200)
    bounds = {count: epsilon_at_least(count, 1000, 1000, 1e-6) for count in set(right)}
    assert np.mean([bounds[count] > 1 for count in right]) <= 0.07
    assert np.median([bounds[count] for count in right]) > 0.85
    low = stats.binomtest(75, 100, alternative="greater").proportion_ci().low
    assert epsilon_at_least(75, 100, 100, 0) == pytest.approx(np.log(low / (1 - low)))


def test_only_what_rises_in_most_lists_is_inferred():
    known, before = Histories(np.array([0, 3]), np.arange(3), np.ones(3)), np.array([[5, 6, 7]] * 3)
    assert risen(before, before, known).tolist() == [[-1]]
    assert risen(before, np.array([[5, 7, 6], [7, 5, 9], [5, 6, 7]]), known).tolist() == [[7]]


def audited(trainer):
    return audit(generate_sample(200)[0], models=trainer, quiet=True).to_dict()["recommenders"][0]


def test_a_callable_that_ignores_the_data_leaks_nothing():
    found = audited(lambda log: lambda history, n: range(int(history[0]), int(history[0]) + n))
    assert found["membership"]["auc"] == pytest.approx(0.5)
    assert found["related_items"]["details"]["yield"] == 0
    assert not found["sybil"]["beats_baseline"]
    assert found["empirical_epsilon"]["risk"] == "unknown"


def test_a_callable_that_repeats_its_readers_is_caught_though_it_lists_the_history_first():
    def train(log):
        together = defaultdict(Counter)
        for items in log.group_by("user", maintain_order=True).agg("item")["item"].to_list():
            for item in items:
                together[item].update(items)

        def recommend(history, n):
            shared = set.intersection(*(set(together[item]) for item in history))
            return [*history, *sorted(shared - set(history))][:n]

        return recommend

    found = audited(train)
    assert found["sybil"]["details"]["yield"] > 3 * found["sybil"]["details"]["victims"]
    assert found["membership"]["risk"] == found["sybil"]["risk"] == "high"


@pytest.mark.parametrize(
    "trainer", [lambda log: lambda history, n: [], lambda log: {}[log["user"][0] + "secret"], "mf"]
)
def test_a_recommender_that_cannot_answer_is_never_low_risk(trainer):
    found = audited(trainer)
    for name in ("membership", "sybil", "related_items", "empirical_epsilon"):
        assert (found[name]["ran"], found[name]["risk"]) == (False, "unknown")
        assert "secret" not in found[name]["reason"]
