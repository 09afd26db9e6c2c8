"""Go through a log in time order, closing epochs with the server's own code, and foresee each reader's next read.

A period's reads are ranked with the model that stood when it began, and only then contributed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.aggregation.closing import Schedule, count_share, draw_crossing
from reticent.aggregation.contributions import Contributions
from reticent.aggregation.folding import Opened
from reticent.aggregation.release import DEFAULT_HALF_LIFE, Period, Release
from reticent.aggregation.split import next_cells
from reticent.data.histories import Histories
from reticent.data.interactions import Interactions
from reticent.data.shards import ShardedLog, whole
from reticent.errors import DataError, OptionError
from reticent.evaluation import metrics
from reticent.evaluation.results import Evaluation, Protocol, Result
from reticent.evaluation.sharers import Devices, Everyone
from reticent.evaluation.timeline import Reads, Timeline
from reticent.models.batch import BatchRanker, Queries
from reticent.models.cell_recipes import noisy_total
from reticent.models.cells import Cells
from reticent.models.contents import Contents
from reticent.models.freshness import is_brief
from reticent.models.kinds import FOLDABLE, kind_named
from reticent.models.listing import half_life_of, listed
from reticent.models.matching import known_items
from reticent.models.model import Model
from reticent.models.neighbours import NOTHING
from reticent.models.ratings import vote_on_scale
from reticent.models.training import Plan, from_catalog
from reticent.privacy.accounting import DEFAULT_DELTA, DEFAULT_EPSILON, Cost, Guarantee
from reticent.privacy.curator import Curator
from reticent.progress import Reporter

MAX_PERIODS = 5000
_LIKE_CHANCE = Guarantee(20, 1e-3)


class _Noiseless(Curator):
    """Adds no noise, and reports a little, so that the rounds still allow for the chance in who came."""

    def _add_noise(self, sums: NDArray[np.int64], share: int) -> NDArray[np.int64]:
        self.spend(share)
        return sums


class _Site(NamedTuple):
    timeline: Timeline
    ids: list[str]
    periods: dict[int, Reads]
    listing: Contents | None
    protocol: Protocol
    channel: str


def run_replay(
    log: Interactions,
    plan: Plan,
    models: Sequence[str],
    guarantees: Sequence[Guarantee | None],
    protocol: Protocol,
    reporter: Reporter,
) -> Evaluation:
    for name in models:
        if name not in FOLDABLE and kind_named(name).learns:
            raise OptionError(f"--replay takes {', '.join(FOLDABLE)} and the models that need no log, not {name}.")
    known, ids, places = known_items(ShardedLog.of(log), plan.listing, reporter)
    log = whole(known.shards)
    timeline = Timeline.of(log, plan.rating_scale or vote_on_scale(log, Curator(None)), places)
    assert protocol.period_seconds
    first, last = protocol.periods or (1, np.inf)
    periods = {number: reads for number, reads in timeline.periods(protocol.period_seconds).items() if number <= last}
    if len(periods) > MAX_PERIODS:
        raise OptionError(
            f"The log has reads in {len(periods):,} periods, and at most {MAX_PERIODS:,} can be replayed. "
            "Give --replay a longer period, or stop sooner with --periods."
        )
    scored = [reads for number, reads in periods.items() if number >= first]
    cases = timeline.onward(np.concatenate([np.zeros(0, np.intp), *scored]))
    if len(cases) < 2:
        raise DataError(
            f"Too few reads to test on: after period {first - 1}, only {len(cases)} came within 30 minutes of their "
            "reader's last. Give --replay a shorter period, or see --periods and --time."
        )
    # What is in stock today says nothing of then.
    listing = plan.listing and replace(plan.listing, details=replace(plan.listing.details, stock=None))
    site = _Site(timeline, ids.to_list(), periods, listing, protocol, plan.channel)

    runs, results = list(product(models, guarantees)), []
    repeats = [protocol.draws if guarantee else 1 for _, guarantee in runs]
    with reporter.working("Replaying", sum(repeats) * len(periods)) as advance:
        for (name, guarantee), times in zip(runs, repeats, strict=True):
            draws = []
            for _ in range(times):
                ranks = []
                for found in _ranks(site, name, guarantee, first):
                    ranks.append(found)
                    advance(1)
                draws.append(metrics.next_read(np.concatenate(ranks)))
            estimates = {metric: metrics.estimate([draw[metric] for draw in draws]) for metric in draws[0]}
            results.append(Result(name, guarantee.epsilon if guarantee else None, estimates))
    return Evaluation(
        results=results,
        protocol=replace(protocol, periods=(first, max(periods))),
        delta=next((guarantee.delta for guarantee in guarantees if guarantee), None),
        training_readers=len(np.unique(timeline.users[np.concatenate(list(periods.values()))])),
        test_readers=len(np.unique(timeline.users[cases])),
        test_reads=len(cases),
        items=len(ids),
    )


def _ranks(site: _Site, name: str, guarantee: Guarantee | None, first: int) -> Iterator[NDArray[np.intp]]:
    """For each period, where each next read stood in its reader's list, from 1, or 0 if it was not there."""
    timeline, length = site.timeline, site.protocol.period_seconds or 0
    numbers = {item: number for number, item in enumerate(site.ids)}
    server = _Server(site, name, guarantee, numbers) if kind_named(name).learns else None
    for period, reads in site.periods.items():
        now = timeline.start + period * length
        cases = timeline.onward(reads if period >= first else reads[:0])
        model = _published(server, name, _listing_at(site.listing, now)) if len(cases) else None
        if model is None or not model.items:
            yield np.zeros(len(cases), np.intp)
        else:
            places = np.full(len(numbers) + 1, NOTHING, np.int32)
            places[[numbers[item] for item in model.items]] = np.arange(len(model.items))
            histories, latest, _ = timeline.before(cases)
            queries = Queries(histories.renumber(places), places[latest].astype(np.intp))
            lists = BatchRanker(Model(model).ranker(now=now), site.protocol.n).rank(queries).items
            is_hit = (lists == places[timeline.items[cases], None]) & (lists != NOTHING)
            yield is_hit @ np.arange(1, lists.shape[1] + 1)
        if server:
            server.take(reads, now, now + length)


def _listing_at(listing: Contents | None, now: float) -> Contents | None:
    if listing is None or not listing.details.published:
        return listing
    is_out = ~(np.array(listing.details.published, np.float64) > now)
    return listing.take(np.flatnonzero(is_out & (listing.shown_until > now)))


def _published(server: _Server | None, name: str, listing: Contents | None) -> Contents | None:
    if listing is not None and not listing.items:
        return None
    if server is None:
        return from_catalog(Plan(model=name, listing=listing)).contents
    model = server.release.model
    if listing is None:
        return model
    return listed(model, listing if kind_named(name).reads_text else replace(listing, features=None))


class _Server:
    def __init__(self, site: _Site, name: str, guarantee: Guarantee | None, numbers: dict[str, int]) -> None:
        self._site, self._numbers = site, numbers
        self._guarantee, self._curator = (guarantee, Curator) if guarantee else (_LIKE_CHANCE, _Noiseless)
        terms, sharers = guarantee or Guarantee(DEFAULT_EPSILON, DEFAULT_DELTA), site.protocol.sharers
        self._cost = Cost.of(terms, selects_items=site.listing is None)
        self._schedule = Schedule.of(
            timedelta(seconds=site.protocol.period_seconds or 0), None if sharers else 0, terms
        )
        rng = np.random.default_rng(site.protocol.seed)
        self._sharers = Devices(site.timeline, sharers, self._cost, rng) if sharers else Everyone(site.timeline)
        self.release, self._epoch = Release.first(self._guarantee, name), 0
        self._held: list[Histories] = []
        self._cells: Cells | None = None

    def take(self, reads: Reads, start: float, end: float) -> None:
        """One period's reads. At its end the epoch closes, if it may."""
        listing = _listing_at(self._site.listing, end)
        schedule = self._schedule.on_site(is_news=self.release.is_news(listing))
        model = self.release.model  # once listed, this is what tells devices whether the site is news
        half_life = half_life_of(listing, None) if listing and not model.epochs else model.half_life
        is_news = self.release.totals.trend.is_news or is_brief(half_life)
        if not self._held:
            self._opened, self._share = start, count_share(self._cost.rho, schedule.min_readers)
            self._crossing = draw_crossing(self._cost.rho, self._share)
            if self._site.channel == "split" and (at_opening := _listing_at(self._site.listing, start)):
                self._cells = next_cells(self.release, at_opening, self._guarantee)
        self._held.append(self._sharers.contributions(reads, self._epoch, is_news=is_news))
        if not schedule.closes(timedelta(seconds=end - self._opened), sum(map(len, self._held)), self._crossing):
            return
        if listing is None or listing.items:
            curator = self._curator(self._guarantee, selects_items=listing is None)
            if self._share:
                curator.spend(self._share)
            period = Period(self._opened, end, DEFAULT_HALF_LIFE.total_seconds(), listing)
            batch, cells = self._batch(listing), self._cells
            opened = cells and Opened(batch.ids, noisy_total(batch, batch.ids, cells, curator, curator.remaining))
            self.release = self.release.after(opened or batch, curator, period)
        self._held, self._epoch = [], self._epoch + 1

    def _batch(self, listing: Contents | None) -> Contributions:
        ids = self.release.public_ids(listing)
        items, named = np.array([self._numbers[item] for item in ids], np.intp), len(ids)
        if listing is None:
            others = np.setdiff1d(np.concatenate([block.items for block in self._held]), items)
            ids, items = ids + [self._site.ids[item] for item in others], np.append(items, others)
        places = np.full(len(self._numbers), -1, np.int32)
        places[items] = np.arange(len(items))
        blocks = [block.renumber(places) for block in self._held]
        return Contributions(ids, named, lambda: blocks)
