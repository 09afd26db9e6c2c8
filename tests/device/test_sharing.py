import json
import math
import re

import pytest

import reticent
from harness import CATALOG, DAY, HEALTH, POLITICS, SPORT, TRAVEL
from reticent.data.catalog import Catalog


def lose_the_answer(request, forward):
    reply = forward()
    return None if request.startswith(b"POST") else reply


class TestWhatLeaves:
    def test_before_consent_two_readers_make_the_same_single_request(self, site, tap):
        for reads in (SPORT, TRAVEL[:2]):
            device = site.device(*reads, server=tap.url, agrees=False)
            device.sync()
            assert device.recommend()
            assert set(device.preview()["ratings"]) == set(reads)
            assert device.share_when_ready() is None
            assert not device.withdraw()
            with pytest.raises(reticent.SharingError, match="has not agreed"):
                device.share()
        first, second = tap.requests
        assert first == second
        assert first.startswith(b"GET /v1/model HTTP/1.1")

    def test_the_transcript_is_the_preview_and_holds_only_whole_stars(self, site, tap):
        device = site.device(POLITICS[0], HEALTH[0], TRAVEL[0], "not-in-the-catalogue", server=tap.url)
        device.record(SPORT[3], seconds=317.25, size=4321, links=9, links_followed=7, at=site.clock.now - 5000)
        device.rate(SPORT[1], 5)
        device.dislike(SPORT[2])
        device.withhold(TRAVEL[0])
        preview = device.preview()
        assert device.share() == preview

        assert tap.bodies == [bytes(preview)]
        ratings = b'"sport-story-1":5,"sport-story-2":1,"sport-story-3":3'
        assert re.fullmatch(rb'\{"id":"[0-9a-f]{32}","ratings":\{%s\},"revision":1\}' % ratings, tap.bodies[0])
        heads = b"".join(request.partition(b"\r\n\r\n")[0] for request in tap.requests).decode().lower()
        usual = {"host", "user-agent", "accept-encoding", "connection", "content-type", "content-length"}
        assert set(re.findall(r"\n([\w-]+):", heads)) == usual | {"if-none-match"}
        assert "story" not in heads
        assert site.held() == [preview["ratings"]]

    def test_what_was_read_after_the_preview_waits(self, site):
        device = site.device(*SPORT)
        preview = device.preview()
        device.record(TRAVEL[0], seconds=600)
        site.next_day()
        assert bytes(device.share()) == bytes(preview)
        assert TRAVEL[0] in device.preview()["ratings"]

    def test_what_is_withheld_or_corrected_after_the_preview_stays_behind(self, site):
        device = site.device(*SPORT[:4])
        device.preview()
        device.record(TRAVEL[0])
        device.withhold(SPORT[0])
        device.forget(SPORT[1])
        device.rate(SPORT[2], 1)
        assert list(device.share()["ratings"]) == [SPORT[3]]

    @pytest.mark.parametrize(
        ("change", "left"),
        [
            (lambda device: device.withhold(SPORT[0]), None),
            (lambda device: device.forget(SPORT[0]), None),
            (lambda device: device.dislike(SPORT[0]), None),
            (lambda device: device.set_policy(keep_days=10), {SPORT[0]: 4}),
            (lambda device: device.set_policy(substitute="positive", rate=1), {SPORT[0]: 5}),
        ],
    )
    def test_no_change_lets_in_a_read_that_the_preview_did_not_show(self, site, change, left):
        device = site.device()
        device.rate(SPORT[0], 4)
        device.preview()
        device.record(TRAVEL[0])
        change(device)
        device.share()
        assert site.held() == ([left] if left else [])
        assert TRAVEL[0] in device.share()["ratings"]

    @pytest.mark.parametrize("limit", [{}, {"cap": 0.1}, {"max_epsilon": 0.1}])
    def test_an_empty_preview_binds_too(self, site, limit):
        device = site.device(*SPORT if limit else ())
        device.set_policy(**limit)
        assert device.preview() is None
        device.record(TRAVEL[0])
        device.set_policy(cap=4, max_epsilon=1)
        assert (device.share(), site.held()) == (None, [])

    def test_the_decoys_shown_outlast_a_change_of_another_setting(self, site):
        device = site.device(*SPORT[:3])
        device.set_policy(decoys=10)
        preview = device.preview()
        device.set_policy(keep_days=10)
        assert device.share() == preview

    def test_a_preview_outlasts_a_failed_share(self, site, tap):
        device = site.device(*SPORT[:2], server=tap.url)
        device.preview()
        tap.meddle = lose_the_answer
        with pytest.raises(reticent.ServerError):
            device.share()
        tap.meddle = lambda _, forward: forward()
        device.record(TRAVEL[0])
        device.forget(SPORT[0])
        assert list(device.share()["ratings"]) == [SPORT[1]]

    def test_a_correction_made_after_the_preview_goes_with_the_share_after(self, site):
        device = site.device(*SPORT[:2])
        device.share()
        device.preview()
        device.rate(SPORT[0], 1)
        assert SPORT[0] not in device.share()["ratings"]
        assert device.share()["ratings"][SPORT[0]] == 1

    def test_the_reader_chooses_the_categories(self, site):
        device = site.device(SPORT[0], TRAVEL[0], POLITICS[0], HEALTH[0])
        device.set_policy(withheld_categories="SPORT")
        assert set(device.preview()["ratings"]) == {TRAVEL[0]}
        device.set_policy(withheld_topics=["Health"])
        assert set(device.preview()["ratings"]) == {TRAVEL[0], POLITICS[0]}

    def test_a_slip_in_a_category_is_refused_or_before_the_first_sync_understood(self, site):
        device = site.device(SPORT[0], TRAVEL[0])
        device.withhold(categories="Sports")
        assert list(device.preview()["ratings"]) == [TRAVEL[0]]
        for name, cause in (("Travels", "Did you mean 'travel'"), ("/food/", "covers no item")):
            with pytest.raises(reticent.OptionError, match=cause):
                device.withhold(categories=name)
        device.withhold(categories=[" TRAVEL", "sex"])
        assert device.preview() is None

    def test_a_category_on_a_site_with_none_stops_sharing(self, start):
        device = start(catalog=None, sensitive="none").device("/sport/final")
        device.withhold(categories="Sport")
        with pytest.raises(reticent.SharingError, match="gives its items none"):
            device.share()
        with pytest.raises(reticent.OptionError, match="covers no item"):
            device.withhold(categories="Travel")
        device.withhold(categories="/travel/")

    def test_with_no_catalogue_prefixes_are_withheld_and_queries_dropped(self, start):
        site = start(catalog=None, sensitive="health=/clinic/")
        device = site.device("https://example.org/Clinic/visit", "/clinic", "/sport/final?reader=me")
        assert list(device.share()["ratings"]) == ["/sport/final"]

    @pytest.mark.parametrize("options", [{"sensitive": None}, {"catalog": None}])
    def test_nothing_is_shared_until_the_sensitive_items_are_known(self, start, options):
        device = start(**options).device(*SPORT)
        assert device.preview() is None
        with pytest.raises(reticent.SharingError, match="--sensitive"):
            device.share()

    def test_a_huge_history_is_cut_to_what_the_server_takes(self, start, tmp_path):
        ids = [f'/{number}/{"é" * 200}"' for number in range(700)]
        site = start(catalog=Catalog(ids), sensitive="none")
        device = site.device(*ids)
        device.rate(ids[-1], 5)
        first = device.share()["ratings"]
        site.next_day()
        assert first[ids[-1]] == 5
        assert sorted([*first, *device.share()["ratings"]]) == sorted(ids)


class TestOptOut:
    def test_the_reader_is_asked_once_and_not_under_a_signal(self, site, monkeypatch):
        device = site.device(agrees=False)
        assert device.should_ask
        device.consent(False)
        assert not device.should_ask
        assert not site.device(agrees=False, opt_out=True).should_ask
        monkeypatch.setenv("DO_NOT_TRACK", "1")
        assert not site.device(agrees=False).should_ask

    def test_a_signal_overrides_an_earlier_yes_but_not_a_later_one(self, site):
        device = site.device(folder=site.device(*SPORT).folder, agrees=False, opt_out=True)
        with pytest.raises(reticent.SharingError, match="opt-out"):
            device.share()
        device.consent(True)
        assert device.share()


class TestOneContribution:
    def test_a_read_enters_one_contribution_under_one_id(self, site):
        device = site.device(*SPORT)
        first = device.share()
        assert device.share() is None
        site.next_day()
        device.record(SPORT[0])
        device.record(TRAVEL[0])
        second = device.share()
        assert list(second["ratings"]) == [TRAVEL[0]]
        assert (second.epoch, second["revision"]) == (2, 1)
        assert second["id"] != first["id"]

    def test_it_can_be_replaced_at_no_cost(self, site):
        device = site.device(*SPORT[:4])
        device.share()
        device.forget(SPORT[0])
        device.withhold(SPORT[1])
        device.rate(SPORT[2], 1)
        device.rate(TRAVEL[0], 5)
        preview = device.preview()
        assert device.share() == preview == device.shared()
        assert site.held() == [{SPORT[2]: 1, SPORT[3]: 3, TRAVEL[0]: 5}]
        assert device.budget.contributions == 1

    def test_it_can_be_withdrawn_until_its_epoch_closes(self, site):
        device, too_late = site.device(*SPORT), site.device(*TRAVEL)
        device.share()
        device.consent(False)
        assert device.withdraw()
        assert (site.held(), device.shared(), device.budget.contributions) == ([], None, 1)
        too_late.share()
        site.next_day()
        assert not too_late.withdraw()
        assert too_late.budget.contributions == 1

    def test_it_is_withdrawn_once_even_after_its_reads_have_expired(self, site, tap):
        device = site.device(*SPORT, server=tap.url)
        device.share()
        site.clock.now += 60
        device.set_policy(keep_days=1e-4)
        assert (device.events(), device.withdraw(), site.held()) == ([], True, [])
        assert (device.withdraw(), len(tap.bodies)) == (False, 2)

    def test_a_withdrawn_read_is_not_sent_again(self, site):
        device = site.device(*SPORT)
        device.share()
        device.withdraw()
        device.record(TRAVEL[0])
        assert list(device.share()["ratings"]) == [TRAVEL[0]]
        assert device.budget.contributions == 1

    def test_a_retry_sends_the_same_bytes_and_is_charged_once_beforehand(self, site, tap):
        device, charged = site.device(*SPORT, server=tap.url), []
        device.set_policy(substitute="uniform", noise=1)

        def look_and_lose(request, forward):
            charged.append(site.device(folder=device.folder).budget.contributions)
            return lose_the_answer(request, forward)

        tap.meddle = look_and_lose
        with pytest.raises(reticent.ServerError, match="Cannot reach"):
            device.share()
        assert charged == [0, 1]
        tap.meddle = lambda _, forward: forward()
        restarted = site.device(TRAVEL[0], folder=device.folder, server=tap.url)
        assert bytes(restarted.preview()) == bytes(restarted.share()) == tap.bodies[0] == tap.bodies[1]
        assert (len(site.held()), restarted.budget.contributions) == (1, 1)

    def test_one_that_may_have_been_counted_never_goes_to_another_epoch(self, site, tap):
        device = site.device(*SPORT, server=tap.url)
        tap.meddle = lose_the_answer
        with pytest.raises(reticent.ServerError):
            device.share()
        site.next_day()
        assert device.share() is None
        assert (len(tap.bodies), device.budget.contributions) == (1, 1)

    def test_one_refused_as_late_goes_to_the_next_epoch_and_is_charged_once(self, site, tap):
        def close_just_before(request, forward):
            if len(tap.bodies) == 1 and request.startswith(b"POST"):
                site.next_day()
            return forward()

        device, tap.meddle = site.device(*SPORT, server=tap.url), close_just_before
        assert device.share().epoch == 2
        assert tap.bodies[0] == tap.bodies[1]
        assert (len(site.held()), device.budget.contributions) == (1, 1)

    def test_a_stale_cache_loses_nothing(self, site, tap):
        device = site.device(*SPORT, server=tap.url)
        device.sync()
        site.next_day()
        tap.meddle = lambda request, forward: forward() if request.startswith(b"POST") else b"HTTP/1.1 304 Same\r\n\r\n"
        with pytest.raises(reticent.ServerError, match="again later"):
            device.share()
        assert device.budget.contributions == 0
        tap.meddle = lambda _, forward: forward()
        assert bytes(device.share()) == tap.bodies[0]

    def test_a_page_that_is_not_the_server_s_answer_is_no_acknowledgement(self, site, tap):
        device = site.device(*SPORT, server=tap.url)
        tap.meddle = lambda request, forward: b"HTTP/1.1 200 OK\r\n\r\nSign in" if request[:4] == b"POST" else forward()
        with pytest.raises(reticent.ServerError, match="status 200"):
            device.share()


class TestBudget:
    def share_daily(self, site, device, items):
        for item in items:
            device.record(item)
            assert device.share()
            site.next_day()

    def test_twelve_contributions_fit_under_the_cap_and_erasing_refunds_nothing(self, site):
        device = site.device()
        self.share_daily(site, device, (SPORT + TRAVEL)[:12])
        assert 3.8 < device.budget.epsilon == device.budget.lifetime_epsilon < 4
        device.erase()
        device = site.device(SPORT[0], folder=device.folder, profile="another")
        assert device.preview() is None
        with pytest.raises(reticent.BudgetError, match="cap is ε = 4"):
            device.share()
        site.wait(20 * DAY)
        assert device.preview()
        assert device.share()
        assert device.budget.epsilon < 4 < device.budget.lifetime_epsilon

    def test_two_contributions_to_one_epoch_cost_as_much_as_four_apart(self, site):
        twice, apart = site.device(SPORT[0]), site.device()
        twice.share()
        twice.erase()
        site.device(SPORT[1], folder=twice.folder).share()
        self.share_daily(site, apart, SPORT[:4])
        assert twice.budget.lifetime_epsilon == pytest.approx(apart.budget.lifetime_epsilon)

    @pytest.mark.parametrize("weaker", [{"epsilon": 2.0}, {"delta": 1e-4}])
    def test_a_weaker_guarantee_is_refused_unless_the_reader_allows_it(self, start, weaker):
        site = start(**weaker)
        device = site.device(*SPORT)
        with pytest.raises(reticent.SharingError, match="weaker"):
            device.share()
        assert (site.held(), device.budget.contributions) == ([], 0)
        device.set_policy(max_epsilon=2, max_delta=1e-4)
        assert device.share()

    def test_automatic_sharing_waits_for_enough_reads_and_spreads_the_budget(self, site, tap):
        device = site.device(*SPORT[:4], *POLITICS, server=tap.url)
        device.sync()
        assert (device.share_when_ready(), len(tap.requests)) == (None, 1)
        device.record(SPORT[4])
        assert len(device.share_when_ready()["ratings"]) == 5
        for item in TRAVEL:
            device.record(item)
        days = []
        for _ in range(4):
            days.append(device.share_when_ready() is not None)
            site.next_day()
            device.sync()
        assert (days[:2], sum(days)) == ([False, False], 1)


class TestObfuscation:
    def test_it_is_drawn_once(self, site):
        device = site.device(*SPORT)
        device.set_policy(substitute="uniform", rate=1, noise=1)
        first = device.preview()["ratings"]
        assert len(set(first.values())) > 1
        device.record(TRAVEL[0])
        assert first.items() < site.device(folder=device.folder).preview()["ratings"].items()
        device.share()
        device.set_policy(noise=2)
        device.record(TRAVEL[1])
        assert first.items() < device.share()["ratings"].items()

    def test_extreme_ratings_have_their_own_rate_and_the_profile_stays_true(self, site):
        device = site.device()
        for stars in range(1, 6):
            device.rate(SPORT[stars], stars)
        device.set_policy(substitute="neutral", rate=0, extreme_rate=1)
        assert list(device.preview()["ratings"].values()) == [3, 2, 3, 4, 3]
        assert [interest.rating for interest in device.ratings().values()] == [1, 2, 3, 4, 5]

    def test_the_overall_distribution_is_what_the_server_has_learned(self, site):
        site.store([SPORT] * 5000)
        site.next_day()
        assert site.manifest.star_shares == pytest.approx([0, 0, 0, 1, 0], abs=0.13)
        device = site.device(*SPORT, *TRAVEL)
        device.set_policy(substitute="distribution", rate=1)
        assert list(device.preview()["ratings"].values()).count(4) > 10

    def test_decoys_look_like_reads_and_are_never_sensitive(self, start):
        ids = [f"filler-{number}" for number in range(980)]
        site = start(catalog=Catalog(CATALOG.ids + ids, None, CATALOG.categories + [()] * 980))
        device = site.device(*SPORT[:4], *POLITICS)
        device.rate(SPORT[0], 5)
        device.set_policy(decoys=250, keep=0.75)
        preview = device.preview()
        assert device.preview() == preview == device.share()
        assert set(preview["ratings"].values()) == {3}
        assert 170 < len(preview["ratings"]) < 330
        assert set(preview["ratings"]).isdisjoint(POLITICS + HEALTH)
        assert preview.local_epsilon == pytest.approx((math.log(3), 4 * math.log(9)))

    def test_a_contribution_with_decoys_is_never_revised_only_withdrawn(self, site, tap):
        device = site.device(*SPORT[:5], server=tap.url)
        device.set_policy(decoys=10, keep=0.99)
        device.share()
        device.record(TRAVEL[0])
        device.rate(SPORT[1], 5)
        assert device.share() is None
        device.forget(SPORT[0])
        device.forget(TRAVEL[0])
        device.share()
        assert [json.loads(body)["ratings"] for body in tap.bodies[1:]] == [{}]
