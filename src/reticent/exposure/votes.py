"""What each person's friends show of one attribute. Every guess from friends starts here."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from reticent.errors import DataError, OptionError
from reticent.exposure.profiles import Floats, Profiles
from reticent.exposure.scoring import Inputs, Places


@dataclass(frozen=True, repr=False, eq=False)
class Links:
    """Each friendship between two profiles, once from either side, in the order of `people`."""

    people: Places
    friends: Places
    weights: Floats

    def only(self, chosen: Places) -> Links:
        return Links(self.people[chosen], self.friends[chosen], self.weights[chosen])


@dataclass(frozen=True, repr=False, eq=False)
class Votes:
    """A vote is one value that one friend shows. A candidate is a value that has a vote among one person's friends."""

    link_of_vote: Places
    candidate_of_vote: Places
    people: Places
    """Of each candidate, rising. So are `values`, `is_true` and `is_telling`."""
    values: Places
    is_true: NDArray[np.bool_]
    is_telling: NDArray[np.bool_]
    """False for the lack of a trait, which competes with having it but is no leak."""
    held: csr_array
    """People by values, whether shown or not."""
    shown: csr_array
    """Likewise, without the hidden ones, and for a trait with a second column for its lack."""

    @property
    def is_known(self) -> NDArray[np.bool_]:
        """For each person, whether the table has a value to check a guess against."""
        return np.diff(self.held.indptr) > 0

    def totals(self, amounts: Floats | None = None) -> Floats:
        """From an amount for each link, or 1, the sum for each candidate."""
        weights = None if amounts is None else amounts[self.link_of_vote]
        return np.bincount(self.candidate_of_vote, weights, len(self.people)).astype(np.float64)

    def sums(self, amounts: Floats) -> Floats:
        """From an amount for each candidate, the sum for each person."""
        return np.bincount(self.people, amounts, self.held.shape[0]).astype(np.float64)

    def highest(self, amounts: Floats) -> Floats:
        """From an amount for each candidate, the highest for each person, or 0."""
        most = np.zeros(self.held.shape[0])
        np.maximum.at(most, self.people, amounts)
        return most


def links_of(inputs: Inputs) -> Links:
    network = inputs.friends
    links = network.links[: network.profiles, : network.profiles].tocoo()
    return Links(links.row.astype(np.intp), links.col.astype(np.intp), links.data)


def guessable(inputs: Inputs) -> dict[int, float]:
    """The places of the attributes that have values, each with its share of their sensitivity."""
    places = [place for place, attribute in enumerate(inputs.profiles.attributes) if attribute.values is not None]
    if not places:
        raise DataError(
            "This method guesses values from friends, and the table only says who may see each attribute. Add the "
            "values, as in the columns city and city visibility, or say --values if the cells are the values."
        )
    weights = inputs.sensitivity()[places]
    if not weights.any():
        raise OptionError("With this --sensitivity no attribute that has values counts, so every score would be 0.")
    return dict(zip(places, weights / weights.sum(), strict=True))


def count_votes(profiles: Profiles, place: int, links: Links) -> Votes:
    attribute, is_shown = profiles.attributes[place], profiles.levels[:, place] > 0
    held = attribute.values
    assert held is not None
    if attribute.is_trait:
        truth = shown = csr_array(np.column_stack([is_shown, ~is_shown]))
    else:
        truth, shown = held, csr_array(held.multiply(is_shown[:, None]))
        shown.eliminate_zeros()
    width, seen = shown.shape[1], shown[links.friends]
    link_of_vote = np.repeat(np.arange(len(links.people)), np.diff(seen.indptr))
    keys, candidate_of_vote = np.unique(links.people[link_of_vote] * width + seen.indices, return_inverse=True)
    people, values = np.divmod(keys, width)
    is_true = truth[people, values] if len(keys) else np.zeros(0, np.bool_)
    return Votes(
        link_of_vote, candidate_of_vote, people, values, np.asarray(is_true), values < held.shape[1], held, shown
    )
