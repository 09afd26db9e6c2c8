"""The three roles. The provider holds the key and the server the ciphertexts, so they must not collude.

Whatever the provider could decrypt has a mask on it, and the server never holds a plaintext. Both are trusted to follow
the steps.
"""

import secrets
from collections.abc import Sequence
from time import perf_counter

import numpy as np

from reticent.protocols.erkin import comparison
from reticent.protocols.erkin.paillier import HIDING_BITS, Encrypted, Key, generate, read, write
from reticent.protocols.erkin.terms import LENGTH, SIMILARITY_BITS, Integers, Profile, Terms
from reticent.protocols.transport import Link

SERVER, PROVIDER = "server", "provider"

type Rows = Sequence[Sequence[Encrypted]]


async def reader(link: Link, number: int, profile: Profile, terms: Terms, asks: bool) -> Integers | None:
    """If it asks, the sum of its neighbours' votes."""
    key = Key(*read((await link.receive("key", PROVIDER)).body))
    # Each value goes in the reader's own slot, so that the server can pack many readers just by adding.
    shift = terms.masked.bits * (number % terms.masked.slots)
    link.send(SERVER, "taste", write(key.encrypt(value << shift) for value in profile.taste.tolist()))
    link.send(SERVER, "votes", write(map(key.encrypt, terms.summed.pack(profile.votes))))
    if not asks:
        return None
    link.send(SERVER, "query", write(map(key.encrypt, terms.masked.pack(profile.taste))))
    masks = read((await link.receive("masks", SERVER)).body)
    opened = read((await link.receive("totals", PROVIDER)).body)
    blocks = [(block - mask) % key.n for block, mask in zip(opened, masks, strict=True)]
    return np.array(terms.summed.unpack(blocks, 2 * terms.items))


async def server(link: Link, readers: Sequence[str], terms: Terms) -> float:
    """The seconds that it took to answer all queries."""
    key = Key(*read((await link.receive("key", PROVIDER)).body))
    tastes = [read((await link.receive("taste", name)).body) for name in readers]
    votes = [read((await link.receive("votes", name)).body) for name in readers]
    slots = terms.masked.slots
    columns = [
        [key.total(column[first : first + slots]) for first in range(0, len(readers), slots)]
        for column in zip(*tastes, strict=True)
    ]
    started = perf_counter()
    while query := await link.listen("query"):
        similarities = await _similarities(link, key, read(query.body), columns, terms)
        shares = await _shares_of_neighbours(link, key, similarities, terms)
        # With s here and p at the provider, a reader counts s + p·(1 − 2s) times.
        signed = [list(map(key.negated, row)) if share else row for row, share in zip(votes, shares, strict=True)]
        totals = await _weighed_by_provider(link, key, signed)
        own = [row for row, share in zip(votes, shares, strict=True) if share]
        totals = [key.total(parts) for parts in zip(totals, *own, strict=True)]
        masks = [secrets.randbelow(key.n) for _ in totals]
        link.send(query.sender, "masks", write(masks))
        link.send(PROVIDER, "asker", query.sender.encode())
        link.send(PROVIDER, "masked totals", write(map(key.masked, totals, masks, strict=True)))
    return perf_counter() - started


async def provider(link: Link, readers: Sequence[str], terms: Terms) -> None:
    key, private = generate()
    for name in (SERVER, *readers):
        link.send(name, "key", write([key.n, key.zero]))

    async def opened(topic: str) -> list[int]:
        return [private.raw_decrypt(int(block)) for block in read((await link.receive(topic, SERVER)).body)]

    while True:
        await _weigh(link, key, terms.masked.unpack(await opened("masked query"), terms.compared))
        distances = terms.masked.unpack(await opened("masked similarities"), terms.readers)
        highs, lows = zip(*(divmod(distance, 2**SIMILARITY_BITS) for distance in distances), strict=True)
        borrows = await comparison.as_provider(link, SERVER, lows, SIMILARITY_BITS)
        await _weigh(link, key, [high & 1 ^ borrow for high, borrow in zip(highs, borrows, strict=True)])
        asker = (await link.receive("asker", SERVER)).body.decode()
        link.send(asker, "totals", write(await opened("masked totals")))


async def _similarities(link: Link, key: Key, query: list[Encrypted], columns: Rows, terms: Terms) -> list[Encrypted]:
    """Σ a·b with every reader, packed, as Σ (a + x)·b − Σ x·b."""
    masks = [LENGTH + _mask() for _ in columns]
    link.send(PROVIDER, "masked query", write(map(key.masked, query, terms.masked.pack(masks), strict=True)))
    excesses = [key.combinations(block, [masks])[0] for block in zip(*columns, strict=True)]
    return list(map(key.add, await _weighed_by_provider(link, key, columns), map(key.negated, excesses), strict=True))


async def _shares_of_neighbours(link: Link, key: Key, similarities: list[Encrypted], terms: Terms) -> list[int]:
    """A reader is a neighbour if 2^bits + similarity − threshold − 1 has its top bit set. Under a mask, that bit is the
    exclusive or of the sum's, the mask's, and whether the sum's lower bits are less than the mask's."""
    masks = [_mask() for _ in range(terms.readers)]
    shifts = terms.masked.pack(mask + 2**SIMILARITY_BITS - terms.threshold - 1 for mask in masks)
    link.send(PROVIDER, "masked similarities", write(map(key.masked, similarities, shifts, strict=True)))
    highs, lows = zip(*(divmod(mask, 2**SIMILARITY_BITS) for mask in masks), strict=True)
    borrows = await comparison.as_server(link, PROVIDER, lows, SIMILARITY_BITS)
    return [high & 1 ^ borrow for high, borrow in zip(highs, borrows, strict=True)]


async def _weighed_by_provider(link: Link, key: Key, rows: Rows) -> list[Encrypted]:
    """Σ w·row for weights that only the provider knows, as Σ w·(row − y) + Σ y·w."""
    masks = [[secrets.randbelow(key.n) for _ in row] for row in rows]
    for row, ys in zip(rows, masks, strict=True):
        link.send(PROVIDER, "masked row", write(key.masked(cell, -y) for cell, y in zip(row, ys, strict=True)))
    weights = read((await link.receive("weights", PROVIDER)).body)
    corrections = key.combinations(weights, list(zip(*masks, strict=True)))
    return list(map(key.add, read((await link.receive("weighed", PROVIDER)).body), corrections, strict=True))


async def _weigh(link: Link, key: Key, weights: Sequence[int]) -> None:
    link.send(SERVER, "weights", write(map(key.encrypt, weights)))
    rows = [read((await link.receive("masked row", SERVER)).body) for _ in weights]
    sums = (key.combinations(column, [weights])[0] for column in zip(*rows, strict=True))
    link.send(SERVER, "weighed", write(key.add(total, key.encrypt(0)) for total in sums))


def _mask() -> int:
    return secrets.randbits(SIMILARITY_BITS + HIDING_BITS)
