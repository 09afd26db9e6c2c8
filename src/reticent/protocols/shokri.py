"""Readers mix their ratings with their peers' before a server sees any (Shokri et al., "Preserving Privacy in
Collaborative Filtering through Distributed Aggregation of Offline Profiles", 2009).

At each meeting a reader gives ⌈Jaccard similarity × profile size⌉ entries. The server factorises the mixed profiles
and sends everyone the same table of items, with which each predicts from their own ratings alone.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reticent.data.choices import one_of
from reticent.data.histories import Histories
from reticent.data.interactions import Interactions
from reticent.errors import OptionError
from reticent.models.methods.factorisation import Mf, biased_table
from reticent.models.methods.factors import Factors
from reticent.protocols.options import Options
from reticent.protocols.packets import Packet
from reticent.protocols.report import Report
from reticent.protocols.transport import Link, Party, run
from reticent.protocols.trial import Size, Trial

ITEMS, ENTRIES, TABLE = Packet("<i4"), Packet("<i4", "<f4"), Packet("<f4")
_USUAL, _MOST = Size(1000, 2000), Size(5000, 5000)
_CONTACTS, _MOST_CONTACTS = 5, 100


def privacy(own: NDArray[Any], uploaded: NDArray[Any], raters: NDArray[Any]) -> float:
    """The share of an upload that is not the reader's own, where an item weighs 1 / its number of raters."""
    return float(1 - (1 / raters[own]).sum() / (1 / raters[uploaded]).sum())


async def reader(
    link: Link, own: Histories, wanted: Histories, contacts: Sequence[str], rarity: NDArray[Any], ends: NDArray[Any]
) -> tuple[NDArray[np.float32], NDArray[np.intp]]:
    """It gives first the entries that come lowest in `rarity`. Its predictions, and the items that it uploaded."""
    rng, offline = np.random.default_rng(), np.full(len(rarity), np.nan, np.float32)
    offline[own.items] = own.strengths
    for contact in contacts:
        held = np.flatnonzero(~np.isnan(offline))
        link.send(contact, "items", ITEMS.write(held))
        [theirs] = ITEMS.read((await link.receive("items", contact)).body)
        shared = int(np.count_nonzero(~np.isnan(offline[theirs])))
        count = math.ceil(len(held) * shared / max(len(held) + len(theirs) - shared, 1))
        given = np.sort(held[np.lexsort((rng.random(len(held)), rarity[held]))[:count]])
        link.send(contact, "entries", ENTRIES.write(given, offline[given]))
        items, ratings = ENTRIES.read((await link.receive("entries", contact)).body)
        offline[items] = np.where(np.isnan(offline[items]), ratings, offline[items])

    held = np.flatnonzero(~np.isnan(offline))  # in the catalogue's order, which does not tell own from borrowed
    link.send("server", "profile", ENTRIES.write(held, offline[held]))
    [table] = TABLE.read((await link.receive("table", "server")).body)
    return _predicted(table.reshape(len(rarity) + 1, -1), own, wanted, ends), held


async def server(link: Link, readers: Sequence[str], items: int) -> None:
    rated, ratings = zip(*[ENTRIES.read((await link.receive("profile", name)).body) for name in readers], strict=True)
    profiles = Histories(np.cumsum([0, *map(len, rated)]), np.concatenate(rated), np.concatenate(ratings))
    table = TABLE.write(biased_table(profiles, items, Mf()))
    for name in readers:
        link.send(name, "table", table)


def _predicted(table: NDArray[Any], own: Histories, wanted: Histories, ends: NDArray[Any]) -> NDArray[np.float32]:
    return Factors.of(np.arange(len(table) - 1), ends, [table]).predict(own, wanted, np.empty(0, np.int32))


def _meetings(readers: int, rounds: int, rng: np.random.Generator) -> list[list[str]]:
    """Each reader's contacts. In every round all are paired at random, and of an odd number one sits out."""
    contacts: list[list[str]] = [[] for _ in range(readers)]
    for _ in range(rounds):
        for one, other in rng.permutation(readers)[: readers // 2 * 2].reshape(-1, 2):
            contacts[one].append(f"reader {other}")
            contacts[other].append(f"reader {one}")
    return contacts


def simulate(log: Interactions, options: Options) -> Report:
    give = one_of(("rarest", "random"), options.give or "rarest", "--give")
    if (rounds := _CONTACTS if options.contacts is None else options.contacts) > _MOST_CONTACTS:
        raise OptionError(f"--contacts is limited to {_MOST_CONTACTS}.")
    trial = Trial.of(log, options, _USUAL, _MOST)
    known, hidden = trial.known, trial.hidden
    raters = np.bincount(known.items, minlength=trial.items)
    rarity = raters if give == "rarest" else np.zeros_like(raters)
    names, owns = zip(*((f"reader {n}", known.between(n, n + 1)) for n in range(len(known))), strict=True)
    parties = [
        Party(names[n], reader, owns[n], hidden.between(n, n + 1), contacts, rarity, trial.ends, crowd=True)
        for n, contacts in enumerate(_meetings(len(known), rounds, np.random.default_rng(options.seed)))
    ]
    parties.append(Party("server", server, names, trial.items))
    done = run(parties, processes=options.processes, keep=options.transcripts)

    predictions, uploads = zip(*(done.results[name] for name in names), strict=True)
    each = [privacy(own.items, upload, raters) for own, upload in zip(owns, uploads, strict=True) if len(own.items)]
    measures = {"privacy": float(np.mean(each)), "own_share_of_uploads": len(known.items) / sum(map(len, uploads))}
    central = _predicted(biased_table(known, trial.items, Mf()), known, hidden, trial.ends)
    accuracy = trial.errors(np.concatenate(predictions)) | trial.errors(central, "central_")
    accuracy |= trial.errors(trial.own_means(), "own_mean_")
    learned = {
        "reader": "Which items are in each contact's mixed profile, and some of their ratings. At a contact's first "
        "meeting, all of those are its own. From the server, the table that everyone gets.",
        "server": "Every reader's true ratings, by name, among borrowed ones that are not marked as such.",
    }
    notes = (*trial.notes, *["How many readers rated each item is taken to be public."] * (give == "rarest"))
    return Report("shokri", trial.sizes, done, learned, accuracy, measures, notes=notes)
