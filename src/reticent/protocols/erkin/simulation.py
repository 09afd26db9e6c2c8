"""Erkin's scheme on a log, beside the same scoring in the clear."""

from collections.abc import Collection, Sequence

import numpy as np

from reticent.data.interactions import Interactions
from reticent.errors import OptionError
from reticent.protocols.erkin import roles
from reticent.protocols.erkin.paillier import KEY_BITS
from reticent.protocols.erkin.terms import LENGTH, STEPS, Profile, Terms, departures, plain_totals
from reticent.protocols.options import Options
from reticent.protocols.report import Report
from reticent.protocols.transport import Party, run
from reticent.protocols.trial import Size, Trial

_USUAL, _MOST = Size(200, 100), Size(2000, 500)
_QUERIES, _MOST_COMPARISONS, _THRESHOLD = 3, 20_000, 0.1

_LEARNED = {
    "reader": "If it asked: for each item, how many of its neighbours rated it, and their total deviation. Not who "
    "they are. Where the count is 1, that is one unnamed reader's rating.",
    "server": "Who took part and who asked. It holds only ciphertexts, and does not learn who is whose neighbour.",
    "provider": "Who took part and who asked. All that it can decrypt is masked. Together with the server it could "
    "read every profile.",
}


def parties_of(profiles: Sequence[Profile], askers: Collection[int], terms: Terms) -> list[Party]:
    names = [f"reader {n}" for n in range(len(profiles))]
    return [
        *(Party(names[n], roles.reader, n, own, terms, n in askers, crowd=True) for n, own in enumerate(profiles)),
        Party(roles.SERVER, roles.server, names, terms),
        Party(roles.PROVIDER, roles.provider, names, terms),
    ]


def simulate(log: Interactions, options: Options) -> Report:
    if not -1 <= (threshold := _THRESHOLD if options.threshold is None else options.threshold) <= 1:
        raise OptionError("--threshold is a cosine, from −1 to 1.")
    whole = Trial.of(log, options, _USUAL, _MOST)
    trial = whole.asking(options.queries or _QUERIES, options.seed)
    askers, span = np.flatnonzero(trial.hidden.lengths), trial.scale.high - trial.scale.low
    terms = Terms(len(trial.known), trial.items, round(threshold * LENGTH**2))
    if len(askers) * terms.readers > _MOST_COMPARISONS:
        raise OptionError(
            f"Among {terms.readers:,} readers, --queries is limited to {_MOST_COMPARISONS // terms.readers:,}."
        )
    profiles = [Profile.of(row, span) for row in trial.table]
    done = run(parties_of(profiles, askers.tolist(), terms), processes=options.processes, keep=options.transcripts)

    tastes, votes = map(np.array, zip(*profiles, strict=True))
    plain = departures(plain_totals(tastes, votes, np.arange(terms.readers), terms.threshold), span)
    found = np.zeros_like(plain)
    found[askers] = departures(np.array([done.results[f"reader {n}"] for n in askers]), span)
    accuracy = trial.errors(trial.own_means() + found[trial.hidden.owners, trial.hidden.items])
    accuracy["largest_difference_from_plaintext"] = float(np.abs(found - plain)[askers].max())
    accuracy |= whole.errors(whole.own_means() + plain[whole.hidden.owners, whole.hidden.items], "if_all_asked_")
    rounding = (
        f"Keys have {KEY_BITS} bits. Tastes are rounded to 1/{LENGTH} of their length, and ratings to 1/{STEPS} of "
        f"the scale. Readers who asked: {len(askers):,} (--queries). The figures for all asking are from plaintext."
    )
    timings = {"each_query": done.results[roles.SERVER] / len(askers)}
    return Report("erkin", trial.sizes, done, _LEARNED, accuracy, timings=timings, notes=(*trial.notes, rounding))
