"""Making and verifying Prio3 reports, dishonest ones too, with the product's own code."""

from reticent.wire.prio3 import Prio3
from reticent.wire.prio3.circuit import Circuit

KEY, CTX, NONCE = bytes(range(32)), b"a test", bytes(range(16))
P = 2**66 * 4611686018427387897 + 1
EDGES = [
    0,
    1,
    2,
    2**32 - 1,
    2**32,
    2**63,
    2**64 - 1,
    2**64,
    2**64 + 1,
    2**96,
    2**127,
    2**128 - P,
    P - 2**64,
    P - 2,
    P - 1,
]


class Histogram(Circuit):
    """Prio3Histogram, for which the draft gives the vectors that must be rejected."""

    algorithm = 4

    def weight_places(self):
        return []

    def claimed_weight(self, weight_bits, one):
        return one

    def encode(self, ones):
        return dict.fromkeys(ones, 1)


class Unchecked(Circuit):
    def encode(self, values):
        return self.encode_weight(min(max(sum(values.values()), 0), self.max_weight)) | values


def shard_unchecked(prio3, ctx, values, nonce):
    """Like `prio3.shard`, for any values by position, with a proof computed as by an honest device.

    The claimed number of ones is the allowed one nearest to their sum, unless `values` also sets its bits.
    """
    circuit = prio3.circuit
    cheat = Prio3(circuit.length, circuit.max_weight, shares=prio3.shares)
    cheat.circuit = Unchecked(circuit.length, circuit.max_weight, circuit.chunk_length)
    return cheat.shard(ctx, values, nonce)


def verify(prio3, public_share, input_shares, ctx=CTX, nonce=NONCE):
    """Each server's output share."""
    started = [prio3.verify_init(KEY, ctx, n, nonce, public_share, share) for n, share in enumerate(input_shares)]
    message = prio3.verifier_shares_to_message(ctx, [verifier_share for _, verifier_share in started])
    return [prio3.verify_next(state, message) for state, _ in started]


def encoded(values):
    return b"".join(value.to_bytes(16, "little") for value in values)
