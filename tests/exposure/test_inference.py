from collections import Counter

import numpy as np
import polars as pl
import pytest
from pytest import approx  # noqa: PT013

from reticent.errors import DataError

NAMES = ("city", "school", "team")


def friends_of(person, links, hidden=()):
    both = [*links.rows(), *links["b", "a", "weight"].rows()]
    return {friend: weight for own, friend, weight in both if own == person and str(friend) not in hidden}


def posterior(column, friends, likeness):
    """Bayes's rule, one friend at a time. None stands for a value that nobody shows."""
    holders = Counter(column.drop_nulls()) + Counter([None])
    prior = {value: count / holders.total() for value, count in holders.items()}
    belief = dict(prior)
    for shown in filter(None, (column[friend] for friend in friends)):
        belief = {v: p * (likeness * (v == shown) + (1 - likeness) * prior[shown]) for v, p in belief.items()}
    return {value: chance / sum(belief.values()) for value, chance in belief.items() if value}


def test_privometer_and_its_friend_to_hide_follow_bayes(score, town):
    profiles, links = town
    exposure = score(profiles, "privometer", links, sensitivity={"city": 2})
    likeness = dict(exposure.attributes["attribute", "likeness"].rows())
    assert likeness["city"] > 5 * likeness["team"]

    def leakage(person, friends):
        leaks = []
        for name in NAMES:
            belief, own = posterior(profiles[name], friends, likeness[name]), profiles[name][person]
            leaks.append(belief[own] if own else sum(chance**2 for chance in belief.values()))
        return np.average(leaks, weights=[2, 1, 1])

    for person in [*range(12), 59]:
        friends, change = set(friends_of(person, links)), exposure.changes.row(person, named=True)
        tried = {None: leakage(person, friends)} | {str(one): leakage(person, friends - {one}) for one in friends}
        assert change["score"] == approx(tried[None])
        assert change["score_after"] == approx(min(tried.values())) == tried[change["target"]]


def correct_guesses(person, profiles, friends):
    correct = 0
    for name in NAMES:
        votes = Counter()
        for friend, weight in friends.items():
            votes[profiles[name][friend]] += weight
        del votes[None]
        correct += votes.pop(profiles[name][person], 0) > max(votes.values(), default=0)
    return correct


def test_privaware_counts_guesses_and_hides_friends_until_all_fail(score, town):
    profiles, links = town
    changes = score(profiles, "privaware", links).changes
    assert changes["correct"].max() > 1
    for person in range(60):
        rows, friends = changes.filter(user=str(person)), friends_of(person, links)
        inferred = [name for name in NAMES if any(profiles[name][friend] for friend in friends)]
        counts = len(inferred), sum(bool(profiles[name][person]) for name in inferred)
        assert rows["inferred", "verifiable", "correct"].row(0) == (*counts, correct_guesses(person, profiles, friends))
        assert rows["score"][0] == approx(rows["correct"][0] / 3)
        assert correct_guesses(person, profiles, friends_of(person, links, rows["target"].to_list())) == 0


def test_privaware_hides_no_more_friends_than_it_must(score):
    profiles = "user,city\nme,Oslo\nbest,oslo\nold,Oslo\nfar,Rome\n"
    changes = score(profiles, "privaware", "me,old,1\nme,best,2\nfar,me,1.5\n").changes
    assert changes.filter(user="me")["target"].to_list() == ["best"]


def test_pscore_averages_attributes_within_dimensions(scores):
    profiles = "user,work.employer,work.title,faith\nx,everyone,only me,friends\n"
    assert scores(profiles, "pscore") == approx([(1 / 2 + 1 / 3) / 2])
    assert scores(profiles, "pscore", dimension={"faith": "work"}, sensitivity={"faith": 3}) == approx([2 / 3])


def test_pscore_includes_what_friends_give_away(score, town):
    profiles, links = town
    likeness = dict(score(profiles, "privometer", links).attributes["attribute", "likeness"].rows())
    exposure = score(profiles, graph=links)
    assert exposure.method == "pscore"
    for person in range(20):
        friends, parts = friends_of(person, links), []
        for name in NAMES:
            belief = posterior(profiles[name], friends, likeness[name])
            guesses = [belief.get(profiles[name][friend], 0) for friend in friends]
            parts.append(1 if profiles[name][person] else max(guesses, default=0))
        assert exposure.scores["score"][person] == approx(np.mean(parts))


def test_a_hidden_value_is_checked_against_but_gives_no_vote(score):
    profiles = "user,city,city visibility\na,Oslo,only me\nb,Oslo,friends\nc,Oslo,only me\nd,Oslo,everyone\n"
    assert dict(score(profiles, "privaware", "a,b\nc,a\n").scores.rows()) == {"a": 1, "b": 0, "c": 0, "d": 0}


def test_a_trait_leaks_where_most_friends_have_it(scores):
    profiles, links = "user,smokes\na,1\nb,1\nc,1\nd,0\ne,0\nf,1\n", "a,b\nb,c\na,c\nd,e\nf,d\n"
    assert scores(profiles, "privaware", links) == [1, 1, 1, 0, 0, 0]
    leaks = scores(profiles, "privometer", links)
    assert leaks[0] > leaks[5] > leaks[4]


@pytest.mark.parametrize(
    ("profiles", "links", "cause"),
    [
        ("user,city\na,Oslo\nb,Oslo\n", "x,y\na,z\n", "same ids"),
        ("user,city\na,friends\nb,everyone\n", "a,b\n", "only says who may see"),
    ],
)
def test_a_guess_that_cannot_be_made_is_no_low_score(score, profiles, links, cause):
    with pytest.raises(DataError, match=cause):
        score(profiles, "privometer", links)


def test_real_friends_give_away_more_than_shuffled_ones(score, ego_facebook):
    links = pl.read_csv(ego_facebook / "0.edges", separator=" ", has_header=False)
    people = links[:, 0].unique().sort()
    shuffled = links.select(pl.all().replace(people, np.random.default_rng(0).permutation(people)))
    real, chance = (score(ego_facebook / "0.feat", "privaware", graph) for graph in (links, shuffled))
    assert repr(real) == "Exposure(privaware, 347 profiles, 21 attributes)"
    assert real.attributes["correct"].sum() > 1.1 * chance.attributes["correct"].sum()
