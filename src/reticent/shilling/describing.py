"""From a method's findings to groups that a person can check: their targets, and how they differ from the rest."""

import math

import numpy as np

from reticent.data.interactions import Interactions
from reticent.shilling.findings import Findings, Suspects
from reticent.shilling.profiles import Floats, Places, Profiles
from reticent.shilling.results import Group, Target, Trait
from reticent.shilling.targets import TargetTest


def describe(found: Findings, profiles: Profiles, log: Interactions) -> tuple[Group, ...]:
    if not found.groups:
        return ()
    test, traits, others = TargetTest(profiles), _traits(profiles), ~found.flagged
    usual = {name: _round(np.median(values[others])) if others.any() else None for name, values in traits.items()}

    def group(suspects: Suspects) -> Group:
        accounts = suspects.accounts
        items = test.targets(accounts).items if suspects.targets is None else suspects.targets
        return Group(
            kind=suspects.kind,
            reason=suspects.reason,
            log10_p=None if suspects.evidence is None else round(0 - float(suspects.evidence) / math.log(10), 1),
            targets=_targets(profiles, accounts, items, log),
            traits=tuple(Trait(name, _round(np.median(traits[name][accounts])), usual[name]) for name in traits),
            users=tuple(log.user_ids.gather(accounts).sort()),
        )

    return tuple(sorted(map(group, found.groups), key=lambda group: -len(group.users)))


def _targets(profiles: Profiles, accounts: Places, items: Places, log: Interactions) -> tuple[Target, ...]:
    """Those that the group moves farthest come first, so that a bandwagon's popular items follow its real target."""
    own, weighed = profiles.histories.readers(accounts), []
    raters, sums = (np.bincount(own.items, weights, profiles.item_count) for weights in (None, own.strengths))
    for item in items[raters[items] > 0]:
        inside, everyone = int(raters[item]), int(profiles.popularity[item])
        mean, outside = sums[item] / inside, everyone - inside
        usual = (profiles.item_means[item] * everyone - sums[item]) / outside if outside else 0.5
        rating, others_rating = map(_round, profiles.as_given(np.array([mean, usual])))
        target = Target(
            item=log.item_ids[int(item)],
            direction="push" if mean >= 0.5 else "nuke",
            raters=inside,
            other_raters=outside,
            rating=rating if profiles.scale else None,
            others_rating=others_rating if profiles.scale and outside else None,
        )
        weighed.append((inside**2 / everyone * (abs(mean - usual) if profiles.scale else 1), target))
    return tuple(target for _, target in sorted(weighed, key=lambda pair: (-pair[0], pair[1].item)))


def _traits(profiles: Profiles) -> dict[str, Floats]:
    traits = {
        "Items rated": profiles.lengths.astype(np.float64),
        "Raters of a typical item": np.exp(profiles.mean(np.log(profiles.popularity[profiles.items]))),
    }
    if profiles.scale is not None:
        usual = profiles.item_means[profiles.items]
        traits["Mean rating"] = profiles.as_given(profiles.mean(profiles.ratings))
        traits["Correlation with the items' means"] = profiles.correlation(profiles.ratings, usual)
    if profiles.times is not None:
        traits["Days from first rating to last"] = profiles.days_active
    return traits


def _round(value: float | np.floating) -> float:
    return round(float(value), 2)
