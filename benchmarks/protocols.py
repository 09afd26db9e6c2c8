"""What the encrypted protocols cost, and the peer-to-peer methods' accuracy and privacy, on ml-100k.

Arguments choose among the tables: sums, queries, paillier, peers.
"""

import secrets
import sys
from time import process_time
from unittest.mock import patch

import canny
import numpy as np
from common import DATA, print_heading, print_row

from reticent.data.interactions import read_interactions
from reticent.protocols import simulate
from reticent.protocols.erkin import paillier, roles
from reticent.protocols.erkin.simulation import parties_of
from reticent.protocols.erkin.terms import SIMILARITY_BITS, Profile, Terms
from reticent.protocols.options import Options
from reticent.protocols.transport import run
from reticent.protocols.trial import Size, Trial

RATINGS = DATA / "ml-100k" / "u.data"
SCORED, THRESHOLD = Size(50, 30), 102


class Direct:
    """Erkin's scoring with one `phe` ciphertext for each value. It is spared the private comparison, and makes a
    ciphertext fresh only where that is needed."""

    def __init__(self, private) -> None:
        self.private, self.public = private, private.public_key

    def encrypted(self, values: np.ndarray) -> list:
        return [self.public.encrypt(value) for value in values.tolist()]

    def totals(self, query: list, tastes: list[list], votes: list[list]) -> list[int]:
        similarities = self._opened(self._products(query, tastes))
        neighbours = [self.public.encrypt(int(value > THRESHOLD), r_value=1) for value in similarities]
        return self._opened(self._products(neighbours, list(zip(*votes, strict=True))))

    def _products(self, vector: list, rows: list) -> list:
        """Σ a·b for each row, as Σ (a + x)(b + y) − x·(b + y) − a·y."""
        xs, products = [self._mask() for _ in vector], []
        masked = [self.private.decrypt(a + x) for a, x in zip(vector, xs, strict=True)]
        for row in rows:
            ys = [self._mask() for _ in row]
            bs = [b + y for b, y in zip(row, ys, strict=True)]
            at_provider = self._dot(bs, masked)
            at_provider.obfuscate()
            products.append(at_provider - self._dot(bs, xs) - self._dot(vector, ys))
        return products

    def _opened(self, values: list) -> list[int]:
        masks = [self._mask() for _ in values]
        return [self.private.decrypt(v + self.public.encrypt(m)) - m for v, m in zip(values, masks, strict=True)]

    @staticmethod
    def _dot(encrypted: list, plain: list[int]):
        first, *rest = (value * weight for value, weight in zip(encrypted, plain, strict=True))
        return sum(rest, first)

    @staticmethod
    def _mask() -> int:
        return secrets.randbits(SIMILARITY_BITS + paillier.HIDING_BITS)


def timed(work):
    started = process_time()
    return work(), process_time() - started


def against_phe() -> None:
    trial = Trial.of(read_interactions(RATINGS), Options(), SCORED, SCORED)
    profiles, (key, private) = [Profile.of(row, 4) for row in trial.table], paillier.generate()
    asker = int(np.argmax(trial.known.lengths))

    _, tables = timed(lambda: key.masked(key.zero, 0))
    with patch.object(roles, "generate", lambda: (key, private)):
        done = run(parties_of(profiles, [asker], Terms(*SCORED, THRESHOLD)))
    scoring = done.transcripts[roles.SERVER].seconds + done.transcripts[roles.PROVIDER].seconds
    encrypting = sum(transcript.seconds for transcript in done.transcripts.values()) - scoring

    direct = Direct(private)
    stored, their_encrypting = timed(
        lambda: [list(map(direct.encrypted, part)) for part in zip(*profiles, strict=True)]
    )
    totals, their_scoring = timed(lambda: direct.totals(stored[0][asker], *stored))
    assert totals == done.results[f"reader {asker}"].tolist()

    print_heading(
        "Processor seconds", "Tables, once", "Encrypting the profiles", "Scoring one", "Scoring, with the tables"
    )
    print_row("`phe`, directly", "–", *(f"{s:.2f}" for s in (their_encrypting, their_scoring, their_scoring)))
    print_row("Reticent", *(f"{s:.2f}" for s in (tables, encrypting, scoring, scoring + tables)))
    gains = their_encrypting / encrypting, their_scoring / scoring, their_scoring / (scoring + tables)
    print_row("Times as fast", "–", *(f"{gain:.1f}" for gain in gains))


def queries() -> None:
    headings = ("Seconds", "kB from a reader", "MB to the server", "From plaintext", "RMSE if all asked")
    print_heading("Protocol", "Readers", "Items", *headings)
    for protocol in ("badsha", "erkin"):
        report = simulate(protocol, RATINGS, processes=True, quiet=True)
        roles = {role.role: role for role in report.roles}
        costs = report.run.seconds, roles["reader"].bytes_sent / 1e3, roles["server"].bytes_received / 1e6
        print_row(
            f"`{protocol}`",
            report.data["readers"],
            report.data["items"],
            *map(round, costs),
            f"{report.accuracy['largest_difference_from_plaintext']:g}",
            report.accuracy["if_all_asked_rmse"],
        )


def peers() -> None:
    errors = ("mae", "rmse", "central_mae", "own_mean_mae")
    headings = ("MAE", "RMSE", "Central MAE", "Own mean MAE")
    print_heading("Method", *headings, "Privacy loss", "ε for a rating", "Ratings in replies")
    for protocol, options in [
        ("berkovsky", {"rate": 0, "super_peers": 0}),
        ("berkovsky", {"super_peers": 0}),
        ("berkovsky", {}),
        ("berkovsky", {"asked": 0.3}),
        ("berkovsky", {"rate": 0.7}),
        ("lathia", {}),
    ]:
        _print_method(protocol, options, (*errors, "privacy_loss", "epsilon_per_rating", "ratings_in_replies"))
    print_heading("Method", *headings, "Privacy", "Own share of uploads")
    for options in ({"contacts": 1}, {}, {"give": "random"}, {"contacts": 20}):
        _print_method("shokri", options, (*errors, "privacy", "own_share_of_uploads"))


def _print_method(protocol: str, options: dict, measures: tuple[str, ...]) -> None:
    report = simulate(protocol, RATINGS, quiet=True, **options)
    figures = {**report.accuracy, **report.privacy}
    words = " ".join([protocol, *(f"--{name.replace('_', '-')} {value}" for name, value in options.items())])
    print_row(f"`{words}`", *(figures.get(name, "–") for name in measures))


TABLES = {"sums": canny.main, "queries": queries, "paillier": against_phe, "peers": peers}

if __name__ == "__main__":
    for name in sys.argv[1:] or TABLES:
        TABLES[name]()
