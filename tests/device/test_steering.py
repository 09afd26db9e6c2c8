import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import reticent
from harness import DAY, SPORT, Clock
from reticent.device.steering.lists import EXPLORING
from reticent.device.steering.variety import diversified

SUBJECTS = {
    "Chess": ["opening gambit", "endgame rook", "grandmaster tournament"],
    "Cooking": ["bread oven", "soup winter", "pasta sauce"],
    "Travel": ["São Paulo streets", "Porto river", "東京の夜"],
    "Science": ["comet telescope", "vaccine trial", "quantum computer"],
}
STEREOTYPES = {
    "anyone": {"facets": {"Science": [0, 0.25], "Chess": [-3, 0.5]}},
    "student": {"parents": ["anyone"], "triggers": ["pupil"], "facets": {"science": [4, 0.75]}},
    "cook": {"parents": ["anyone"], "facets": {"Cooking": [5, 0.9]}},
}
GONE = {"Chess-0", "Cooking-0", "Travel-0", "Science-0", "Chess-1", "Cooking-1", "Travel-1", "Science-1"}


@pytest.fixture(scope="module")
def shop():
    """From a catalogue alone. In each category item 0 is sold out, and item 1 expires in an hour."""
    now = int(Clock().now)
    rows = [
        {
            "item": f"{category}-{number}",
            "title": f"{titles[number % 3]} {category[:2]}{number}",
            "category": category,
            "tags": "wool" if number % 5 == 0 else "cotton",
            "publisher": ["The Courier", "The Courier Weekly", "Herald", "Post"][number % 4],
            "price": None if number == 19 else 10.0 + number // 2,
            "stock": number,
            "published": now - DAY * (100 - number),
            "expires": now + 3600 if number == 1 else None,
        }
        for category, titles in SUBJECTS.items()
        for number in range(20)
    ]
    return reticent.build(catalog=pl.DataFrame(rows), quiet=True)


@pytest.fixture
def clock():
    clock = Clock()
    clock.now += 7200
    return clock


@pytest.fixture
def device(shop, clock, tmp_path):
    return reticent.Device(tmp_path / "reader", model=shop, clock=clock, stereotypes=STEREOTYPES)


def items(listed):
    return [each.item for each in listed]


def kinds(listed):
    return [each.item.partition("-")[0] for each in listed]


def numbers(listed):
    return [int(each.item.partition("-")[2]) for each in listed]


def read(device, *reads, **options):
    for item in reads:
        device.record(item, seconds=40, **options)


class TestVariety:
    def test_with_the_controls_off_the_list_is_the_models(self, device, shop, clock):
        device.rate("Chess-4", 5)
        device.steer(diversity=0.5)
        device.steer(diversity=0)
        assert device.recommend(20) == shop.recommend({"Chess-4": 5}, 20, now=clock.now)

    def test_a_dislike_leaves_less_of_what_is_like_it(self, device):
        read(device, "Chess-3", "Cooking-3")
        first, *others = device.recommend(9)
        device.dislike(first.item)
        alike = [
            [each.title.split()[0] for each in listed].count(first.title.split()[0])
            for listed in (others[:4], device.recommend(4))
        ]
        assert alike[1] < alike[0]

    def test_diversity_keeps_the_best_item_and_widens_the_rest(self, device):
        read(device, "Chess-3", "Chess-4", "Chess-5")
        plain = device.recommend(6)
        device.steer(diversity=0.8)
        assert set(kinds(plain)) == {"Chess"}
        assert len(set(kinds(varied := device.recommend(6)))) >= 3
        assert varied[0].item == plain[0].item

    @pytest.mark.parametrize(
        ("diversity", "expected"), [(0.1, [0, 1, 20, 40]), (0.5, [0, 20, 1, 40]), (0.9, [0, 20, 40, 1])]
    )
    def test_marginal_relevance_by_categories_as_worked_out_by_hand(self, shop, diversity, expected):
        categories = [("a",)] * 80
        categories[1], categories[20], categories[40] = ("a", "x", "y", "z"), ("b",), ("c",)  # cosines of ½, 0 and 0
        scores, order = np.zeros(80), np.array([0, 1, 20, 40])
        scores[order] = 10, 9, 5, 1
        assert (
            list(diversified(replace(shop.contents, features=None, categories=categories), order, scores, diversity))
            == expected
        )

    def test_exploration_takes_its_share_from_outside_what_was_read_and_says_so(self, device, clock):
        read(device, "Chess-3", "Chess-4")
        plain = device.recommend(8)
        device.steer(exploration=0.2)
        listed = device.recommend(10)
        explored = [each for each in listed if each.reason == EXPLORING]
        assert len(explored) == 2
        assert "Chess" not in kinds(explored)
        assert [(each.item, each.reason) for each in listed if each not in explored] == [
            (each.item, each.reason) for each in plain
        ]
        draws = set()
        for _ in range(5):
            clock.now += 1
            read(device, "Chess-3")
            draws |= {each.item for each in device.recommend() if each.reason == EXPLORING}
        assert len(draws) > 2

    @settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=20)
    @given(
        st.sampled_from([0, 0.3, 1]), st.sampled_from([0, 0.25, 1]), st.integers(7, 30), st.booleans(), st.booleans()
    )
    def test_pages_hold_each_live_item_once(self, device, diversity, exploration, n, wishes, seen):
        device.erase()
        device.rate("Chess-3", 5)
        device.dislike("Travel-3")
        device.steer(diversity=diversity, exploration=exploration)
        if wishes:
            device.steer(interests=["chess"], place="Porto", publishers=["The Courier"], about=["cook"])
        options = {"reading": "Science-4", "deny": "Cooking-4", "include_seen": seen}
        pages = [each for page in range(1, 80 // n + 2) for each in device.recommend(n, page=page, **options)]
        assert pages == device.recommend(10**30, **options)
        left_out = GONE | {"Travel-3", "Science-4", "Cooking-4"} | (set() if seen else {"Chess-3"})
        assert sorted(items(pages)) == sorted(set(device.model.items) - left_out)

    def test_a_model_of_ids_alone_can_be_steered(self, magazine, tmp_path):
        device = reticent.Device(tmp_path / "bare", model=(model := reticent.build(magazine[0], quiet=True)))
        read(device, model.items[0])
        plain = items(device.recommend())
        device.steer(diversity=0.5, interests="chess", publishers="Post", max_price=1)
        assert items(device.recommend()) == plain
        assert device.sections() == []
        assert device.recommend(reading=model.items[5])[0].reason == f"similar to {model.items[5]}"


class TestContext:
    def test_reads_at_a_like_hour_count_for_more(self, device, clock):
        for item, hours in (("Chess", 24), ("Cooking", 12)):
            for number in (3, 4, 5):
                device.record(f"{item}-{number}", at=clock.now - hours * 3600)
        assert kinds(device.recommend(1)) == ["Cooking"]
        device.steer(time_of_day=True)
        assert kinds(device.recommend(1)) == device.sections()[:1] == ["Chess"]
        clock.now += 12 * 3600
        assert kinds(device.recommend(1)) == ["Cooking"]

    def test_the_page_being_read_leads_and_is_not_recorded(self, device):
        read(device, *(f"Chess-{number}" for number in range(2, 20)))
        listed = device.recommend(3, reading="Science-3")
        assert kinds(listed) == ["Science"] * 3
        assert all(
            each.title.startswith("comet") and each.reason == "similar to comet telescope Sc3" for each in listed
        )
        assert "Science-3" not in device.ratings()
        assert len(device.recommend(reading="/not/listed")) == 10

    @pytest.mark.parametrize(("place", "title"), [("sao  paulo", "São Paulo"), ("PORTO", "Porto"), ("東京", "東京")])
    def test_a_place_is_found_in_any_spelling(self, device, place, title):
        device.steer(place=place)
        assert all(each.title.startswith(title) and each.reason == f"about {place}" for each in device.recommend(5))

    @pytest.mark.parametrize("place", ["port", "paulo são", "京東", "travel cotton"])
    def test_only_whole_words_in_a_row_match(self, device, place):
        device.steer(place=place)
        assert {each.reason for each in device.recommend()} == {"in the catalogue"}

    def test_sections_go_by_interest(self, device):
        assert device.sections() == sorted(SUBJECTS)
        device.steer(interests=["comet"])
        assert device.sections()[0] == "Science"
        read(device, "Travel-3", "Travel-4", "Travel-5")
        device.dislike("Chess-3")
        assert device.sections() == ["Travel", "Science", "Cooking", "Chess"]
        device.steer(avoid="cooking")
        assert "Cooking" not in device.sections()


class TestColdStart:
    def test_each_stated_interest_gets_its_places(self, device):
        device.steer(interests=["cooking", "Comet"])
        listed = device.recommend(10)
        assert sorted(kinds(listed)) == ["Cooking"] * 5 + ["Science"] * 5
        assert {each.reason for each in listed} == {
            f"because you are interested in {word}" for word in ("cooking", "Comet")
        }
        device.steer(interests="wool")
        assert all(number % 5 == 0 for number in numbers(device.recommend()))

    def test_a_stated_interest_shares_the_list_with_the_history(self, device):
        read(device, "Chess-3", "Chess-4", "Chess-5")
        device.steer(interests="cooking")
        assert set(kinds(device.recommend(20))) == {"Chess", "Cooking"}

    def test_a_publisher_is_followed_by_its_whole_name(self, device):
        device.follow("the courier")
        assert all(number % 4 == 0 for number in numbers(device.recommend(16)))
        assert device.recommend()[0].reason == "because you follow the courier"
        device.follow("The Courier", False)
        assert not device.steering.publishers

    def test_stereotypes_merge_by_confidence_and_justify_themselves(self, device):
        device.steer(about=["Pupil", "left-handed"])
        assert device.traits() == {"science": (3, ("student", "anyone")), "Chess": (-3, ("anyone",))}
        listed = device.recommend(100)
        assert (kinds(listed)[:18], kinds(listed)[-18:]) == (["Science"] * 18, ["Chess"] * 18)
        assert listed[0].reason == "you may like science: student, anyone"
        assert device.sections() == ["Science", "Cooking", "Travel", "Chess"]

    def test_feedback_moves_a_tenth_of_the_way_and_an_answer_overrides(self, device):
        device.steer(about="student")
        device.dislike("Science-3")
        device.favourite("Chess-3")
        assert device.traits()["science"] == (pytest.approx(3 - 0.8), ("student", "anyone", "your feedback"))
        assert device.traits()["Chess"].value == pytest.approx(-3 + 0.8)
        device.forget("Science-3")
        device.steer(answers={"chess": 5})
        assert device.traits() == {"science": (3, ("student", "anyone")), "Chess": (5, ("your answer",))}
        assert kinds(device.recommend(1)) == ["Chess"]

    def test_constraints_hold_on_every_path(self, device):
        device.steer(min_price=12, max_price=15, avoid=["wool", "travel"], exploration=0.5, interests="travel")
        for listed in (device.recommend(100), device.like_this("Travel-5", n=100)):
            assert set(numbers(listed)) == {4, 6, 7, 8, 9, 11}
            assert "Travel" not in kinds(listed)
        device.steer(max_price=12, avoid="cotton", min_price=12, interests=None)
        assert numbers(device.recommend()) == [5] * 4
        device.steer(min_price=0, max_price=0)
        assert device.recommend() == device.like_this("Chess-5") == device.sections() == []


class TestCritiques:
    @pytest.mark.parametrize(
        ("change", "expected"),
        [
            ("cheaper", range(2, 6)),
            (" Dearer", range(8, 19)),
            ("newer", range(8, 20)),
            ("older", range(2, 7)),
            ("with wool", [5, 10, 15]),
            ("without cotton", [5, 10, 15]),
            ("another publisher", [number for number in range(2, 20) if number % 4 != 3]),
        ],
    )
    def test_only_a_strict_improvement_survives(self, device, change, expected):
        """Items 6 and 7 cost the same."""
        assert set(numbers(device.like_this("Chess-7", change, n=100))) == set(expected)

    def test_the_likest_come_first(self, device):
        found = device.like_this("Chess-7", "cheaper", n=5)
        assert (found[0].item, found[0].reason) == ("Chess-4", "like endgame rook Ch7, but cheaper")
        assert kinds(found)[:4] == ["Chess"] * 4
        assert found.note is None
        assert set(kinds(device.like_this("Chess-7", "another category", n=100))) == set(SUBJECTS) - {"Chess"}
        device.dislike("Chess-4")
        assert "Chess-4" not in items(device.like_this("Chess-7", "cheaper"))

    def test_critiques_add_up_until_the_oldest_must_go(self, device):
        first = device.like_this("Chess-8", "cheaper")
        second = device.like_this("Chess-7", "with wool", after=first)
        assert (set(numbers(second)), second.relaxed) == ({5}, [])
        third = device.like_this("Chess-5", "newer", after=second, n=100)
        assert set(numbers(third)) == {10, 15}
        assert third.relaxed == [("Chess-8", "cheaper")]
        assert '"cheaper"' in third.note
        assert [each.change for each in third.critiques] == ["with wool", "newer"]

    def test_the_newest_is_never_relaxed(self, device):
        assert device.like_this("Chess-2", "cheaper") == device.like_this("Chess-19", "cheaper") == []
        assert device.like_this("Chess-0", "dearer")


class TestItStaysOnTheDevice:
    SECRETS = {  # noqa: RUF012
        "place": "Zanzibar",
        "interests": ["zymurgy"],
        "publishers": ["Zeitung"],
        "avoid": ["zebras"],
        "about": ["zealot", "student"],
        "answers": {"zither": 4},
    }

    def test_it_is_never_sent_or_shown_and_is_erased(self, site, tap):
        device = site.device(*SPORT[:3], server=tap.url, stereotypes=STEREOTYPES)
        assert device.recommend() == device.sections() == device.like_this("a") == []
        before = device.preview()
        device.steer(diversity=0.5, exploration=0.5, **self.SECRETS)
        found = device.like_this(SPORT[0], "without zinc")
        shown = [
            device,
            device.steering,
            device.traits(),
            *device.traits().values(),
            device.recommend(),
            found.critiques,
            found,
        ]
        assert len(tap.requests) == 1
        assert device.preview() == device.share() == before
        assert b"Zanzibar" in (device.folder / "device.sqlite").read_bytes()
        device.erase()
        traces = repr(shown).encode() + b"".join(
            [*tap.requests, *(path.read_bytes() for path in device.folder.iterdir())]
        )
        for secret in ("Zanzibar", "zymurgy", "Zeitung", "zebras", "zealot", "zither", "zinc", "student"):
            assert secret.encode() not in traces
        assert device.steering == site.device().steering

    def test_it_moves_with_the_profile(self, device, shop, clock, tmp_path):
        device.steer(diversity=0.5, time_of_day=True, max_price=15, **self.SECRETS)
        device.export(path := tmp_path / "mine.json")
        new = reticent.Device(device.folder, model=shop, clock=clock, stereotypes=STEREOTYPES, profile="new")
        assert not new.steering.interests
        new.import_profile(path)
        assert (new.steering, new.recommend()) == (device.steering, device.recommend())
        new.steer(diversity=0.9, interests="chess", max_price=None, min_price=20)
        new.import_profile(path)
        assert (new.steering.diversity, new.steering.interests, new.steering.max_price) == (
            0.9,
            {"chess", "zymurgy"},
            None,
        )

        exported = json.loads(path.read_text())
        path.write_text(json.dumps(exported | {"steering": {"exploration": 7}}))
        with pytest.raises(reticent.DataError, match="exploration"):
            new.import_profile(path)
        del exported["steering"]
        path.write_text(json.dumps(exported))
        assert new.import_profile(path) == 0

    @pytest.mark.parametrize(
        ("call", "cause"),
        [
            (lambda device: device.steer(diversity=2), "from 0 to 1"),
            (lambda device: device.steer(exploration=float("nan")), "from 0 to 1"),
            (lambda device: device.steer(time_of_day="secret"), "True or False"),
            (lambda device: device.steer(colour="secret"), "no setting colour"),
            (lambda device: device.steer(place="?!"), "a letter or a digit"),
            (lambda device: device.steer(place=["secret"]), "must be text"),
            (lambda device: device.steer(interests=["secret" * 400]), "2,048"),
            (lambda device: device.steer(interests=[f"secret {each}" for each in range(201)]), "at most 200"),
            (lambda device: device.steer(answers={"secret": 6}), "from -5 to 5"),
            (lambda device: device.steer(answers=["secret"]), "must map"),
            (lambda device: device.steer(min_price=5, max_price=4), "not be above"),
            (lambda device: device.follow("secret", "no"), "True or False"),
            (lambda device: device.recommend(0), "at least 1"),
            (lambda device: device.like_this("secret"), "not in the model"),
            (lambda device: device.like_this("Chess-3", "secret"), "one of: cheaper"),
            (lambda device: device.like_this("Chess-3", ["secret"]), "must be text"),
            (lambda device: reticent.Device(device.folder).steer(about="secret"), "stereotypes="),
            (lambda device: reticent.Device(device.folder, stereotypes="file.json"), "must map"),
            (lambda device: reticent.Device(device.folder, stereotypes={"a": {"parents": ["b"]}}), "not defined"),
            (lambda device: reticent.Device(device.folder, stereotypes={"a": {"facets": {"b": [9, 1]}}}), "'a'.*<= 5"),
        ],
    )
    def test_a_mistake_is_named_without_the_readers_words(self, device, call, cause):
        before = device.steering
        with pytest.raises(reticent.OptionError, match=cause) as error:
            call(device)
        assert "secret" not in str(error.value)
        assert device.steering == before

    def test_a_critique_that_the_catalogue_cannot_answer_is_refused(self, site):
        device = site.device()
        device.sync()
        with pytest.raises(reticent.OptionError, match="lacks the prices"):
            device.like_this(SPORT[0], "cheaper")
