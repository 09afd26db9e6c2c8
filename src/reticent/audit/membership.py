"""Was this reader in the training log? After Zhang et al., "Membership Inference Attacks Against Recommender Systems",
2021.

Readers are divided into an embedding set and two others, each of which is the shadow for the other. A classifier learns
from the shadow's recommender how members' lists differ, by the mean embedding of the history less that of the list.
Besides that, it is shown how much of the other half of a history comes back when half is sent. Every reader is served
in the same way, once as a member and once not.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.extmath import randomized_svd

from reticent.audit.figures import auc, exactly, mean_of, share_of
from reticent.audit.findings import Bound, Check, Outcome
from reticent.audit.guesses import among, divided, growth
from reticent.audit.subjects import Lists, Subject, require_answers
from reticent.audit.worlds import World
from reticent.data.histories import Histories
from reticent.models.neighbours import NOTHING

Floats = NDArray[np.float64]

_FEWEST, _MOST, _EMBEDDING_SHARE, _DIMENSIONS, _LIST_LENGTH = 100, 2000, 5, 16, 100

MEMBERSHIP = Check(
    "Membership inference",
    "auc",
    "How well someone who has a reader's history can tell from recommendations whether it was in the training log.",
    "A coin's toss.",
    "Where it matters that someone used the site at all, publish only a private model, with a small ε.",
)


def membership_inference(subject: Subject, world: World, seed: int) -> Outcome:
    rng = np.random.default_rng(seed)
    readers = world.victims(rng, needed=_FEWEST)
    outsiders, tested = np.split(readers, [max(len(readers) // _EMBEDDING_SHARE, len(readers) - _MOST)])
    embeddings = _embeddings(world.liked.readers(outsiders), len(world.log.item_ids))
    halves = np.array_split(tested, 2)
    features = [
        _in_and_out(subject, world, own, np.concatenate([outsiders, other]), embeddings, rng)
        for own, other in (halves, halves[::-1])
    ]
    scores = []
    for shadow, target in (features, features[::-1]):
        classifier = make_pipeline(StandardScaler(), LogisticRegression(alpha=10, max_iter=1000))
        classifier.fit(np.vstack(shadow), np.repeat([1, 0], len(shadow[0])))
        scores.append([classifier.decision_function(rows).round(9) for rows in target])
    members, others = np.hstack(scores)
    figure, bound = mean_of([auc(*half, paired=True) for half in scores]), None
    if claim := subject.guarantee:
        limit = min(1 - 1 / (1 + growth(claim.epsilon)) + 2 * claim.delta, 1)
        bound = Bound("auc", limit, figure.low <= limit)
    details = {"members found at 1% false positives": share_of(members > np.quantile(others, 0.99, method="higher"))}
    method = f"{len(tested):,} readers, each scored by a classifier that was fitted to other readers and builds."
    return Outcome(figure, exactly(0.5), details, method, bound)


def _in_and_out(
    subject: Subject,
    world: World,
    readers: NDArray[np.intp],
    strangers: NDArray[np.intp],
    embeddings: Floats,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """Each reader's features as a member, and as none."""
    histories, coins = world.liked.readers(readers), rng.random(len(readers)) < 0.5
    sent, kept = divided(histories, len(embeddings), rng)
    lists = [
        subject.build(world.without(np.concatenate([strangers, readers[absent]]))).lists(sent, _LIST_LENGTH)
        for absent in (~coins, coins)
    ]
    require_answers(*lists)
    heads, tails = (_features(each, sent, kept, embeddings) for each in lists)
    return np.where(coins[:, None], heads, tails), np.where(coins[:, None], tails, heads)


def _features(lists: Lists, sent: Histories, kept: Histories, embeddings: Floats) -> Floats:
    listed = np.maximum((lists != NOTHING).sum(axis=1, keepdims=True), 1)
    own = np.add.reduceat(embeddings[sent.items], sent.starts[:-1]) / sent.lengths[:, None]
    difference = own - embeddings[lists].sum(axis=1) / listed
    hits = among(lists, kept)
    returned = [hits[:, :n].sum(axis=1) / np.minimum(kept.lengths, n) for n in (5, 20, _LIST_LENGTH)]
    obscure = (hits * np.exp(-embeddings[lists, -1])).sum(axis=1) / np.minimum(kept.lengths, _LIST_LENGTH)
    return np.column_stack([difference, *returned, np.sqrt(obscure), np.log(sent.lengths)])


def _embeddings(histories: Histories, items: int) -> Floats:
    """The last column is the logarithm of popularity, and the last row, of zeros, is for `NOTHING`."""
    matrix = sparse.csr_array(
        (np.ones(len(histories.items)), histories.items, histories.starts), (len(histories), items + 1)
    )
    factors = randomized_svd(matrix, min(_DIMENSIONS, *matrix.shape), random_state=0)[2]
    return np.column_stack([factors.T, np.log1p(matrix.sum(axis=0))])
