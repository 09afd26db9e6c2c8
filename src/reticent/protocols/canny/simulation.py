"""`simulate canny`: a build whose sums are taken by the protocol, with each reader of the log as a party."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reticent.data.choices import flag, one_of
from reticent.data.histories import Histories
from reticent.data.interactions import Source
from reticent.data.likes import RatingScale
from reticent.data.options import read_and_catalog_options
from reticent.engines.building import Build, Job
from reticent.errors import DataError, OptionError
from reticent.evaluation.splits import Part
from reticent.models.links import Links
from reticent.models.methods.lesson import as_parts
from reticent.models.methods.linear import Subspace
from reticent.models.model import Model
from reticent.models.recipes import Past, Tally, places_for
from reticent.models.sums import Learned, ranked
from reticent.models.training import train
from reticent.privacy.accounting import Guarantee
from reticent.privacy.curator import WHOLE_BUDGET, Curator
from reticent.privacy.ledger import Ledger
from reticent.progress import Reporter
from reticent.protocols.canny import recipes
from reticent.protocols.canny.committee import check_sizes, least_quorum
from reticent.protocols.canny.community import Community
from reticent.protocols.canny.reader import Reader
from reticent.protocols.options import Options
from reticent.protocols.report import Report
from reticent.protocols.transport import Run
from reticent.protocols.trial import Size

MODELS = ("default", "popularity", "svd")
USUAL, MOST = Size(500, 30), Size(100_000, 100)
TRUSTEES, RANK, ROUNDS = 4, 3, 3

_SHARE_TO_SELECT, _SHARE_TO_NARROW = 50, 20
_LISTED = 5
_NO_ITEM = "no item could be named safely. Give a public --catalog, more readers, a larger --epsilon or --no-privacy"


def simulate(ratings: Source, options: Options, reading: Mapping[str, Any]) -> Report:
    """With an output, everyone takes part and the ledger is charged. Without, a fifth of the likes are hidden to
    measure the model by, and no model leaves this call."""
    guarantee, reporter = Guarantee.asked(options.epsilon, options.delta, options.no_privacy), Reporter(options.quiet)
    scheme = _Scheme.of(options)
    scale = RatingScale.given(options.rating_scale)
    job = Job(ratings, options.catalog, *read_and_catalog_options(reading), scale, learner=scheme)
    if options.output is None:
        log, plan = job.read(reporter, [scheme.model])
        curator = Curator(guarantee, selects_items=options.catalog is None)
        with reporter.working("Running the protocol"):
            model = train(log, replace(plan, model=scheme.model), curator, reporter)
    else:
        ledger, dataset = Ledger(options.ledger), options.dataset or job.dataset_name()
        if options.cap is not None:
            ledger.set_cap(dataset, options.cap)
        model = Build(job, scheme.model, guarantee, ledger, dataset, reporter).to_file(options.output)
        reporter.note(f"Wrote {options.output}.")
    return scheme.report(model, guarantee)


@dataclass
class _Scheme:
    """A `Learner`. Its `repr` is how the ledger knows a retry."""

    model: str
    items: int
    trustees: int
    quorum: int
    absent: int
    rank: int
    rounds: int
    options: Options = field(repr=False)
    community: Community | None = field(default=None, repr=False)
    hidden: list[frozenset[str]] = field(default_factory=list, repr=False)
    summed: list[str] = field(default_factory=list, repr=False)
    notes: list[str] = field(default_factory=list, repr=False)

    @classmethod
    def of(cls, options: Options) -> _Scheme:
        model = one_of(MODELS, options.model or "default", "With canny, --model")
        needs = dict.fromkeys(["rank", "rounds"] * (model != "svd"), "--model svd")
        needs |= dict.fromkeys(["dataset", "cap", "ledger"] * (options.output is None), "-o")
        for name, other in needs.items():
            if getattr(options, name) is not None:
                raise OptionError(f"With canny, {flag(name)} goes with {other}.")
        if options.readers and options.output is not None and not options.no_privacy:
            raise OptionError(
                "--readers cannot go with a private -o: in a sample of fixed size, one reader displaces another, "
                "which ε does not allow for. Give a smaller log."
            )
        if (options.items or 0) > MOST.items:
            raise OptionError(f"This protocol is limited to {MOST.items} items, so --items cannot be more.")
        trustees = TRUSTEES if options.trustees is None else options.trustees
        quorum = least_quorum(trustees) if options.quorum is None else options.quorum
        check_sizes(trustees, quorum)
        if not 0 <= (absent := options.absent or 0) <= trustees - quorum:
            raise OptionError(
                f"It takes {quorum} of the {trustees} trustees to decrypt, so --absent must be from 0 to "
                f"{trustees - quorum}."
            )
        rank, rounds = options.rank or RANK, options.rounds or ROUNDS
        return cls(model, options.items or USUAL.items, trustees, quorum, absent, rank, rounds, options)

    def __call__(self, liked: Histories, ids: list[str], curator: Curator) -> Learned:
        if curator.cost and (voted := WHOLE_BUDGET - curator.remaining):
            self.notes.append(
                f"Outside the protocol, the rating scale was found by a private vote, for {voted}% of the budget. "
                "With --rating-scale there is no such step."
            )
        known, hidden = self._taking_part(liked)
        chosen = self._chosen(known, len(ids), curator)
        if not len(chosen):
            return Learned(chosen, np.zeros(0), Links.none())
        self.summed, places = [ids[item] for item in chosen], places_for(chosen, len(ids))
        self.hidden = _by_id(hidden.renumber(places), self.summed)
        readers = [Reader(likes, secrets.token_bytes(32)) for likes in _by_id(known.renumber(places), self.summed)]
        self.community = community = Community.of(
            curator,
            readers,
            self.trustees,
            self.quorum,
            processes=self.options.processes,
            keep=self.options.transcripts,
        )
        community.make_key()
        for number in range(1, self.absent + 1):
            del community.trustees[number]
        if self.model == "svd":
            learned, basis = recipes.svd(community.total, self.summed, curator, self.rank, self.rounds)
            learned = replace(learned, parts=as_parts(Subspace(chosen.astype(np.int32), basis)))
        else:
            learned = recipes.by_cells(self.model, community.total, self.summed, curator)
        return replace(learned, items=chosen[learned.items], noisy=None)

    def _taking_part(self, liked: Histories) -> tuple[Histories, Histories]:
        """Their known likes and their hidden ones. One who likes nothing answers too, or their silence would tell."""
        options, rng = self.options, np.random.default_rng(self.options.seed)
        wanted = options.readers or (USUAL.readers if options.output is None else len(liked))
        if wanted < len(liked):
            self.notes.append(f"This run took {wanted:,} of {len(liked):,} readers, at random. --readers changes that.")
            liked = liked.readers(np.sort(rng.permutation(len(liked))[:wanted]))
        if len(liked) > MOST.readers:
            raise DataError(f"This protocol is limited to {MOST.readers:,} readers.")
        is_hidden = Part(0, 5).among(len(liked.items), rng) & (options.output is None)
        return liked.where(~is_hidden), liked.where(is_hidden)

    def _chosen(self, liked: Histories, items: int, curator: Curator) -> NDArray[np.intp]:
        """Ciphertexts need a short public list of items. If the site has none, a noisy count stands in for it."""
        if not curator.selects_items and items <= self.items:
            return np.arange(items)
        if curator.selects_items and self.options.output is None:  # from a sample, private selection would name none
            counts = np.bincount(liked.items, minlength=items)
            chosen = np.sort(np.argsort(-counts, kind="stable")[: min(self.items, np.count_nonzero(counts))])
            self.notes.append(
                f"The {len(chosen)} most liked items stand for a public --catalog, and ε does not cover that choice. "
                "With -o they would be selected privately, which takes more readers."
            )
            return chosen
        share = _SHARE_TO_SELECT if curator.selects_items else _SHARE_TO_NARROW
        chosen = np.sort(ranked(Tally(liked, items, curator, share, Past()).counts)[0][: self.items])
        how = f"a private count of the log, for {share}% of the budget" if curator.cost else "a count of the log"
        self.notes.append(
            f"Outside the protocol, {len(chosen)} items were chosen by {how}. "
            f"A --catalog of at most {self.items} items (--items) is summed whole, with no such step."
        )
        return chosen

    def report(self, model: Model, guarantee: Guarantee | None) -> Report:
        privacy = {"epsilon": guarantee.epsilon, "delta": guarantee.delta} if guarantee else {}
        if (community := self.community) is None:
            why = "the model was made and charged earlier" if model.contents.items else _NO_ITEM
            return Report("canny", {"readers": 0}, Run({}, {}, 0), {}, {}, privacy, notes=[f"Nothing ran: {why}."])
        sums, committee = community.sums, community.committee
        cells = sum(len(each.total) for each in sums)
        data = {"readers": len(community.readers), "items": len(self.summed), "sums": len(sums), "cells": cells}
        totals = f"{len(sums)} {'noisy' if guarantee else 'exact'} totals"
        alone = f"Any {self.quorum} of the {self.trustees} together could decrypt anything; fewer cannot."
        learned = {
            "site": f"who took part, and {totals}. All else that it saw of readers was encrypted.",
            "trustee": f"a share of the key, who took part, and ciphertexts. {alone}",
            "reader": "the public key and the queries, which follow from earlier totals.",
        }
        but = ", but not against whoever read the log outside the protocol" if sums[0].request.spent else ""
        holds = (
            f"ε holds against the site and {committee.dishonest} of the trustees together{but}."
            if guarantee
            else "Noise is off, so the totals are exact and can give readers away."
        )
        notes = [*self.notes, holds, *map(str, community.faults)]
        accuracy = self._recall(model, community) | _against_plaintext(community)
        return Report("canny", data, community.run, learned, accuracy, privacy, notes=notes)

    def _recall(self, model: Model, community: Community) -> dict[str, float]:
        """Among the items that were summed."""
        recalls = [
            len(
                hidden.intersection(
                    each.item for each in model.recommend(sorted(reader.liked), _LISTED, allow=self.summed)
                )
            )
            / min(len(hidden), _LISTED)
            for reader, hidden in zip(community.readers, self.hidden, strict=True)
            if hidden
        ]
        return {f"recall_at_{_LISTED}": float(np.mean(recalls))} if recalls else {}


def _against_plaintext(community: Community) -> dict[str, float]:
    """How far the decrypted totals lie from the same answers summed in the clear: by the noise, and nothing else."""
    differences = np.concatenate(
        [
            each.total / each.noise.gain - np.sum([reader.answer(each.request) for reader in community.readers], axis=0)
            for each in community.sums
        ]
    )
    return {"largest_difference_from_plaintext": float(np.abs(differences).max())}


def _by_id(histories: Histories, ids: list[str]) -> list[frozenset[str]]:
    return [frozenset(ids[item] for item in items) for items in np.split(histories.items, histories.starts[1:-1])]
