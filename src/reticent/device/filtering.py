"""From a reader's interests to the ratings that may leave: withhold, then obfuscate."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import accumulate, takewhile

import msgspec

from reticent.device.order import closed_up
from reticent.device.policy import Choices
from reticent.device.sync import Published
from reticent.device.withholding import Withholding
from reticent.errors import SharingError
from reticent.privacy.obfuscation import LOWEST_LIKE, Blur, Dice, LocalEpsilon, RandomisedResponse
from reticent.wire.contribution import MAX_BYTES, MAX_ID_LENGTH, MAX_ITEMS

_ENVELOPE_BYTES = 100


@dataclass(frozen=True, repr=False)
class Layer:
    """Ratings ready to leave, and the reads that went into them."""

    reads: list[str]
    ratings: dict[str, int]
    local_epsilon: LocalEpsilon | None = None
    """Under randomised response."""
    after: dict[str, str] = field(default_factory=dict)
    """As in the message."""

    def without(self, items: Collection[str]) -> Layer:
        ratings = {item: stars for item, stars in self.ratings.items() if item not in items}
        reads = [item for item in self.reads if item not in items]
        return Layer(reads, ratings, self.local_epsilon, closed_up(self.after, items))


class Sieve:
    def __init__(self, choices: Choices, published: Published) -> None:
        if (topics := published.manifest.sensitive) is None:
            raise SharingError("Nothing can be shared until the site says which items are sensitive (--sensitive).")
        self._policy, self._secret, self._contents = choices.policy, choices.secret, published.model.contents
        self._overall = published.manifest.star_shares
        self.withholds = Withholding(self._policy, topics, self._contents).covers

    def passes(self, item: str) -> bool:
        """An item missing from the catalogue is of no known category, so it stays behind."""
        is_listed = item in self._contents.numbers or not self._contents.from_catalog
        return is_listed and len(item) <= MAX_ID_LENGTH and not self.withholds(item)

    def layer(self, stars: Mapping[str, int], beside: Mapping[str, int], seed: bytes) -> Layer:
        """As many of `stars` as fit in one message with `beside`, best first. The others wait for a later one."""
        best_first = sorted(stars, key=lambda item: (-stars[item], item))
        if self._policy.decoys:
            return self._randomised([item for item in best_first if stars[item] >= LOWEST_LIKE], seed)
        policy, reads = self._policy, list(_fitting(best_first, beside))
        extreme_rate = policy.rate if policy.extreme_rate is None else policy.extreme_rate
        blur, dice = Blur(policy.substitute, policy.rate, extreme_rate, policy.noise, self._overall), Dice(self._secret)
        return Layer(reads, {item: blur.apply(item, stars[item], dice) for item in reads})

    def _randomised(self, likes: list[str], seed: bytes) -> Layer:
        """Decoys are drawn afresh for each contribution, or the reads would be whatever differs between two of them."""
        if not self._contents.from_catalog:
            raise SharingError("Decoys are drawn from the site's catalogue, and this site has none.")
        items, dice = [item for item in self._contents.items if self.passes(item)], Dice(seed)
        response = RandomisedResponse.among(len(items), keep=self._policy.keep, decoys=self._policy.decoys)
        # A cut must treat reads and decoys alike, and all get the same stars.
        reported = sorted(response.report(set(likes), items, dice), key=lambda item: dice.roll(b"order", item))
        ratings = dict.fromkeys(_fitting(reported, {}), LOWEST_LIKE) if likes else {}
        return Layer(likes, ratings, response.epsilon(len(likes)))


def fitting_order(after: Mapping[str, str], beside: Mapping[str, int]) -> dict[str, str]:
    """The order gets what room the ratings leave."""
    pairs, room = sorted(after.items()), _room(beside)
    sizes = accumulate(len(msgspec.json.encode(pair)) - 1 for pair in pairs)  # a comma in place of the brackets
    return dict(pair for pair, size in zip(pairs, sizes, strict=True) if size <= room)


def _fitting(items: list[str], beside: Mapping[str, int]) -> Iterator[str]:
    room = _room(beside)
    sized = zip(items[: MAX_ITEMS - len(beside)], accumulate(map(_bytes_for, items)), strict=False)
    return (item for item, _ in takewhile(lambda pair: pair[1] <= room, sized))


def _room(ratings: Mapping[str, int]) -> int:
    return MAX_BYTES - _ENVELOPE_BYTES - sum(map(_bytes_for, ratings))


def _bytes_for(item: str) -> int:
    return len(msgspec.json.encode(item)) + len(":5,")
