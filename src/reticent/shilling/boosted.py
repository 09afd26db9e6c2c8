"""The default with labels: the mean of three learners' chances.

Boosted trees and a forest see how an account rates, how its company does, and the labels of those near it. A
logistic regression sees the first two, and the items themselves.
"""

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.special import logit

from reticent.parallel import WORKERS
from reticent.shilling.burke import profile_features
from reticent.shilling.labels import UNKNOWN, Labels
from reticent.shilling.neighbours import Overlaps, through_items
from reticent.shilling.profiles import Floats, Profiles
from reticent.shilling.shapes import Shapes
from reticent.shilling.targets import in_zone
from reticent.shilling.validation import Learner, deal


def boosted(profiles: Profiles, unlabelled_scores: Floats) -> Learner:
    from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
    from sklearn.linear_model import LogisticRegression

    overlaps = Overlaps(profiles)
    features = _features(profiles, overlaps, unlabelled_scores)
    scaled = (features - features.mean(axis=0)) / np.maximum(features.std(axis=0), 1e-12)
    with_items = hstack([profiles.matrix(), csr_array(0.2 * scaled.clip(-4, 4))], format="csr")

    def learn(labels: Labels) -> Floats:
        known = profiles.neutral_order[labels[profiles.neutral_order] != UNKNOWN]
        seen = np.hstack([features, _votes(profiles, overlaps, labels)])
        # Each account is shown a second time as if its campaign were new, or the trees would lean on votes alone.
        unseen, folds = seen.copy(), deal(profiles, labels, "items")
        for fold in np.unique(folds[known]):
            votes = _votes(profiles, overlaps, np.where(folds == fold, UNKNOWN, labels).astype(np.int8))
            unseen[folds == fold, features.shape[1] :] = votes[folds == fold]
        examples = np.vstack([seen[known], unseen[known]]), np.tile(labels[known], 2)
        count = int(np.clip(len(known) // 30, 20, 100))
        forest = ExtraTreesClassifier(count, min_samples_leaf=2, max_features=0.25, n_jobs=WORKERS, random_state=0).fit(
            *examples
        )
        trees = HistGradientBoostingClassifier(
            max_iter=int(np.clip(len(known) // 20, 50, 150)),
            max_leaf_nodes=15,
            min_samples_leaf=4,
            max_features=0.25,
            max_bins=63,
            l2_regularization=1,
            early_stopping=False,
            random_state=0,
        ).fit(*examples)
        linear = LogisticRegression(alpha=1 / 3, solver="newton-cg").fit(with_items[known], labels[known])
        return np.asarray(
            (trees.predict_proba(seen) + forest.predict_proba(seen) + linear.predict_proba(with_items))[:, 1] / 3
        )

    return learn


def _features(profiles: Profiles, overlaps: Overlaps, unlabelled_scores: Floats) -> Floats:
    shapes = Shapes.of(profiles)
    own = [
        unlabelled_scores,
        *(shapes.habits | shapes.timing | overlaps.features).values(),
        profiles.mean(profiles.ratings),
        profiles.deviation(profiles.ratings),
        *(profiles.mean(in_zone(profiles.ratings, zone)) for zone in (0, 1)),
    ]
    company = [through_items(profiles, values) for values in own]
    wider_company = [through_items(profiles, values) for values in company]
    return np.column_stack([*own, *company, *wider_company, *profile_features(profiles).values()]).astype(np.float32)


def _votes(profiles: Profiles, overlaps: Overlaps, labels: Labels) -> Floats:
    """What the labels of its items' raters and of its nearest accounts say of an account, always without its own."""
    items, known = profiles.items, labels != UNKNOWN
    fakes, voters = (
        np.bincount(items, per_entry, profiles.item_count)[items] - per_entry
        for per_entry in ((labels == 1)[profiles.users], known[profiles.users])
    )
    usual = ((labels == 1).sum() + 1) / (known.sum() + 2)
    odds = logit((fakes + usual) / (voters + 1)) - logit(usual)
    extremes = (profiles.histories.reduce(extreme, odds) for extreme in (np.maximum, np.minimum))
    heard = (profiles.mean(voters > 0), profiles.mean(voters / profiles.popularity[items]))
    against, in_favour = overlaps.among_nearest(labels == 1), overlaps.among_nearest(labels == 0)
    balance = np.add(against, usual * 1e-4) / (np.add(against, in_favour) + 1e-4)
    return np.column_stack(
        [profiles.mean(odds), profiles.total(odds), *extremes, *heard, *against, *in_favour, *balance]
    )
