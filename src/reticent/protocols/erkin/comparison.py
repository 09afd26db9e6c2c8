"""Whether the provider's number is below the server's, with the answer left as two bits that each look random.

This is the comparison of Damgård, Geisler and Krøigaard ("Efficient and Secure Comparison for On-Line Auctions", 2007)
on exponential ElGamal. The provider sends its bits encrypted. For each place the server forms a number that is zero
only if that is the first place where the two differ, and differ in the direction that it secretly asks about. Blinded
and shuffled, those show the provider only whether one of them is zero.
"""

import secrets
from collections.abc import Iterator, Sequence

from reticent.protocols.canny import elgamal, group
from reticent.protocols.canny.elgamal import Ciphertext
from reticent.protocols.transport import Link

_CELL = 2 * group.SIZE


async def as_provider(link: Link, server: str, numbers: Sequence[int], bits: int) -> list[int]:
    secret = group.random_scalar()
    link.send(server, "comparison key", group.times_base(secret))
    for number in numbers:
        # With one more bit, 1 here and 0 at the server, the two are never equal.
        cells = [_encrypted(bit, secret) for bit in _bits(2 * number + 1, bits + 1)]
        link.send(server, "bits", b"".join(cells))
    shares = []
    for _ in numbers:
        tests = _cells((await link.receive("tests", server)).body)
        zeros = [group.times(secret, test.heads[0]) == test.bodies[0] for test in tests]
        shares.append(int(any(zeros)))
    return shares


async def as_server(link: Link, provider: str, numbers: Sequence[int], bits: int) -> list[int]:
    key, shares = group.read_points((await link.receive("comparison key", provider)).body, 1), []
    for number in numbers:
        theirs, asks_if_above = _cells((await link.receive("bits", provider)).body), secrets.randbits(1)
        tests = list(_tests(theirs, _bits(2 * number, bits + 1), asks_if_above, key))
        secrets.SystemRandom().shuffle(tests)
        link.send(provider, "tests", b"".join(tests))
        shares.append(asks_if_above)
    return shares


def _tests(theirs: list[Ciphertext], own: list[int], asks_if_above: int, key: list[group.Point]) -> Iterator[bytes]:
    """The number of places so far that differ is what `differing` holds, plus `ones`."""
    differing, ones = Ciphertext.of_nothing(1), 0
    for cell, bit in zip(theirs, own, strict=True):
        if bit == asks_if_above:  # a difference here would be in the other direction
            yield group.times_base(group.random_scalar()) + group.times_base(group.random_scalar())
        else:  # those places, and 1 if this one agrees
            blind = group.random_scalar()
            known = elgamal.encrypt([blind * (ones + 1 - bit)], key)[0]
            yield bytes((differing + cell if bit else _less(differing, cell)).times(blind) + known)
        differing, ones = _less(differing, cell) if bit else differing + cell, ones + bit


def _encrypted(bit: int, secret: int) -> bytes:
    """Whoever has the secret needs only multiples of the base, which are quicker."""
    random = group.random_scalar()
    return group.times_base(random) + group.times_base(random * secret + bit)


def _less(first: Ciphertext, second: Ciphertext) -> Ciphertext:
    return Ciphertext([group.subtract(*first.heads, *second.heads)], [group.subtract(*first.bodies, *second.bodies)])


def _bits(number: int, count: int) -> list[int]:
    return [number >> place & 1 for place in reversed(range(count))]


def _cells(body: bytes) -> list[Ciphertext]:
    return [Ciphertext.read(body[at : at + _CELL], 1) for at in range(0, len(body), _CELL)]
