"""The methods by name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from reticent.data.choices import one_of
from reticent.exposure import disclosure, liu_terzi
from reticent.exposure.fuzzy import aghasian
from reticent.exposure.privaware import privaware
from reticent.exposure.privometer import privometer
from reticent.exposure.pscore import pscore
from reticent.exposure.scoring import Inputs, Scored


@dataclass(frozen=True)
class Method:
    score: Callable[[Inputs], Scored]
    meaning: str
    options: tuple[str, ...] = ("sensitivity",)
    """Those that have a bearing on the score."""
    aliases: tuple[str, ...] = ()
    threshold: float | None = None
    higher_is_better: bool = False


_WITH_GRAPH = ("sensitivity", "graph")
_METHODS: Mapping[str, Method] = {
    "pidx": Method(
        disclosure.pidx,
        "The privacy index: the weighted share of a profile that is visible, from 0 to 100.",
        aliases=("privacyindex", "sonet"),
        threshold=50,
    ),
    "renner": Method(
        disclosure.renner,
        "Renner's risk: each attribute's consequence times the share of people who can see it, summed.",
        _WITH_GRAPH,
    ),
    "maximilien": Method(
        disclosure.maximilien,
        "Maximilien's score: the sum of what a profile shows, each attribute weighed by how many people hide it.",
        aliases=("naive",),
    ),
    "quotient": Method(
        disclosure.quotient,
        "The privacy quotient: the share of a profile that is shown, times the network's mean sensitive disclosure.",
        aliases=("privacyquotient", "pq"),
    ),
    "functionality": Method(
        disclosure.functionality,
        "Privacy-functionality: what a person can see of others, over 1 plus what they show. Higher is better.",
        _WITH_GRAPH,
        ("privacyfunctionality", "prf"),
        higher_is_better=True,
    ),
    "irt": Method(
        liu_terzi.irt,
        "Liu and Terzi's score: the sensitive disclosure that a fitted model expects of a person with this attitude.",
        (),
        ("liuterzi", "graded", "irtgraded", "gradedirt", "grm"),
    ),
    "irt-binary": Method(
        liu_terzi.irt_binary, "Liu and Terzi's score, with each attribute either hidden or shown.", (), ("2pl",)
    ),
    "privometer": Method(
        privometer,
        "Privometer: the mean probability that friends' profiles give to a person's true values, from 0 to 1.",
        _WITH_GRAPH,
    ),
    "pscore": Method(
        pscore,
        "PScore: how far each attribute is shown or can be inferred from friends, averaged over dimensions.",
        (*_WITH_GRAPH, "dimension"),
    ),
    "privaware": Method(
        privaware,
        "PrivAware: the share of a person's attributes that the plurality of their friends gives away.",
        _WITH_GRAPH,
    ),
    "aghasian": Method(
        aghasian,
        "Aghasian's fuzzy score: how accessible, easy to extract and widely confirmed the attributes are, on average.",
        ("sensitivity", "ease"),
        ("fuzzy",),
    ),
}
METHODS = tuple(_METHODS)


def method_called(choice: str) -> tuple[str, Method]:
    aliases = {alias: name for name, method in _METHODS.items() for alias in method.aliases}
    name = one_of(METHODS, choice, "--method", aliases)
    return name, _METHODS[name]


def usual_method(inputs: Inputs) -> str:
    """The one that uses all that was given."""
    if inputs.network is not None:
        return "pscore" if any(attribute.values is not None for attribute in inputs.profiles.attributes) else "renner"
    if inputs.dimensions:
        return "pscore"
    return "aghasian" if inputs.eases or inputs.profiles.sources.max() > 1 else "pidx"
