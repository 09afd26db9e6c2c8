"""The related-items attack of Calandrino et al., "You Might Also Like: Privacy Risks of Collaborative Filtering", 2011.

Watch the public lists of the items that the victim is known to like. An item that enters or rises in more than half of
them between two builds is taken to be the victim's new one.
"""

import numpy as np
from numpy.typing import NDArray

from reticent.audit.findings import Check, Outcome
from reticent.audit.guesses import divided, for_changed_history, judged
from reticent.audit.records import rows_of
from reticent.audit.reidentification import KNOWN
from reticent.audit.subjects import Built, Lists, Subject, require_answers
from reticent.audit.worlds import World
from reticent.data.histories import Histories
from reticent.models.neighbours import NOTHING

_VICTIMS, _WINDOWS, _NEW_LIKES, _LIST_LENGTH, _THRESHOLD = 160, 4, 5, 50, 0.5

RELATED_ITEMS = Check(
    "Related-items inference",
    "accuracy",
    f"How many of the items that rise in the related lists of a victim's {KNOWN} rarest likes are what the victim has "
    "just liked (Calandrino).",
    "The better of a guess by popularity, and the same attack over a time when the victim did nothing.",
    "Rebuild less often, shorten the lists, and show none for an item with few readers. Only a private model bounds "
    "what a change in them can tell.",
)


def related_items_inference(subject: Subject, world: World, seed: int) -> Outcome:
    rng, log = np.random.default_rng(seed), world.log
    victims = world.victims(rng)[:_VICTIMS]
    secret, earlier = divided(world.liked.readers(victims), _NEW_LIKES, rng)
    known, windows = _rarest(earlier, world.popularity), np.arange(len(victims)) % _WINDOWS
    keys, secret_keys = log.users.astype(np.int64) << 32 | log.items, victims[secret.owners] << 32 | secret.items

    def built(window: int | None) -> Built:
        """With the new likes of one window's victims."""
        return subject.build(rows_of(log, ~np.isin(keys, secret_keys[secret.spread(windows) != window])))

    before = _watched(built(None), known.items)
    require_answers(before)
    after, idle = before.copy(), before.copy()
    for window in range(_WINDOWS):
        model = built(window)
        for lists, whose in ((after, window), (idle, (window + 1) % _WINDOWS)):
            watched = known.spread(windows == whose)
            lists[watched] = _watched(model, known.items[watched])
    claim = for_changed_history(subject.guarantee) if subject.guarantee else None
    method = (
        f"Lists of {_LIST_LENGTH} were compared over {_WINDOWS} windows, in each of which only a part of the victims "
        f"added up to {_NEW_LIKES} likes. That is a quiet site; more traffic hides more."
    )
    guesses, controls = (risen(before, lists, known) for lists in (after, idle))
    return judged(guesses, controls, known, secret, world.popularity, claim, method)


def risen(before: Lists, after: Lists, known: Histories) -> Lists:
    """For each victim, the items inferred. The lists have a row for each entry of `known`."""
    stood_as_high = np.tril(after[:, :, None] == before[:, None, :]).any(axis=2)
    rows, places = np.nonzero(~stood_as_high & (after != NOTHING))
    keys, counts = np.unique(known.owners[rows].astype(np.int64) << 32 | after[rows, places], return_counts=True)
    keys = keys[counts > _THRESHOLD * known.lengths[keys >> 32]]
    victims = keys >> 32
    places = np.arange(len(keys)) - np.searchsorted(victims, victims)
    inferred = np.full((len(known), places.max(initial=0) + 1), NOTHING, np.intp)
    inferred[victims, places] = keys & 0xFFFF_FFFF
    return inferred


def _rarest(histories: Histories, popularity: NDArray[np.intp]) -> Histories:
    """One reader moves the list of a popular item too little to be seen."""
    places = np.argsort(np.lexsort((popularity[histories.items], histories.owners)))
    return histories.where(places - histories.spread(histories.starts[:-1]) < KNOWN)


def _watched(model: Built, items: NDArray[np.int32]) -> Lists:
    distinct, places = np.unique(items, return_inverse=True)
    return model.related(distinct, _LIST_LENGTH)[places]
