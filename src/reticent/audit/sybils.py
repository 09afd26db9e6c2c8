"""The kNN attack of Calandrino et al., "You Might Also Like: Privacy Risks of Collaborative Filtering", 2011.

Fake accounts copy a few of the victim's items. Their nearest neighbours are then each other and the victim, so that
what they are recommended is the rest of the victim's history.
"""

import numpy as np

from reticent.audit.findings import Check, Outcome
from reticent.audit.guesses import divided, judged
from reticent.audit.reidentification import KNOWN
from reticent.audit.subjects import Subject, require_answers
from reticent.audit.worlds import World, with_accounts

_VICTIMS, _GUESSES = 200, 5

SYBIL = Check(
    "Sybil inference",
    "accuracy",
    f"How many of the recommendations to fake accounts that copy {KNOWN} of a victim's likes are the victim's other "
    "likes (Calandrino).",
    "The better of a guess by popularity, and the same attack with the victim not in the log.",
    "Serve no list that is made from a few neighbours. Use the private default model, and make accounts costly.",
)


def sybil_inference(subject: Subject, world: World, seed: int) -> Outcome:
    rng = np.random.default_rng(seed)
    victims = world.victims(rng)[:_VICTIMS]
    known, secret = divided(world.liked.readers(victims), KNOWN, rng)
    each = max(subject.neighbours - 1, 1)  # the last place is left for the victim
    sybils, coins = known.readers(np.arange(len(victims)).repeat(each)), rng.random(len(victims)) < 0.5
    heads, tails = (
        subject.build(with_accounts(world.without(victims[absent]), sybils)).lists(known, _GUESSES)
        for absent in (~coins, coins)
    )
    require_answers(heads, tails)
    present, absent = np.where(coins[:, None], heads, tails), np.where(coins[:, None], tails, heads)
    claim = (subject.guarantee.epsilon, subject.guarantee.delta) if subject.guarantee else None
    method = f"{each} accounts for each victim, whose first {_GUESSES} recommendations were the guesses."
    return judged(present, absent, known, secret, world.popularity, claim, method)
