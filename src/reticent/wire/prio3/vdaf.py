"""The steps of Prio3, on encoded messages and under the draft's names."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from hmac import compare_digest

from reticent.errors import OptionError
from reticent.wire.prio3.circuit import Circuit
from reticent.wire.prio3.field import ELEMENT_SIZE, ShareError, Vector, check_size
from reticent.wire.prio3.prover import prove
from reticent.wire.prio3.xof import SEED_SIZE, Xof

LEADER, HELPER = 0, 1
NONCE_SIZE = 16
VERIFY_KEY_SIZE = SEED_SIZE


@dataclass(frozen=True)
class VerifyState:
    """What a server keeps between its two steps. The output share counts only once `verify_next` has returned it."""

    output_share: Vector
    joint_seed: bytes = field(repr=False)


class Prio3:
    """For vectors of `length` bits with at most `max_weight` ones. Threads may use one together.

    `ctx` names what a report is for, and all parties must give the same. A report's nonce must be random. The servers
    fix their `verify_key` before any report is made, and keep it from devices.
    """

    verifier_message_size = SEED_SIZE

    def __init__(self, length: int, max_weight: int, chunk_length: int | None = None, *, shares: int = 2) -> None:
        if not 2 <= shares <= 255:
            raise OptionError(f"Prio3 needs from 2 to 255 servers, not {shares}.")
        self.circuit, self.shares = Circuit(length, max_weight, chunk_length), shares

    @property
    def public_share_size(self) -> int:
        return self.shares * SEED_SIZE

    def input_share_size(self, agg_id: int) -> int:
        """A helper gets a seed where the leader gets its vectors."""
        elements = self.circuit.encoded_length + self.circuit.proof_length
        return (elements * ELEMENT_SIZE if agg_id == LEADER else SEED_SIZE) + SEED_SIZE

    @property
    def verifier_share_size(self) -> int:
        return self.circuit.verifier_length * ELEMENT_SIZE + SEED_SIZE

    def shard(
        self, ctx: bytes, ones: Iterable[int], nonce: bytes, rand: bytes | None = None
    ) -> tuple[bytes, list[bytes]]:
        """The public share and each server's input share, for the vector with ones at the given positions."""
        circuit, xof = self.circuit, Xof(self.circuit.algorithm, ctx)
        rand = os.urandom(2 * SEED_SIZE * self.shares) if rand is None else rand
        check_size("The randomness", rand, 2 * SEED_SIZE * self.shares)
        check_size("The nonce", nonce, NONCE_SIZE)
        *helper_shares, own_seeds = _pieces(rand, 2 * SEED_SIZE)
        leader_blind, prove_seed = _pieces(own_seeds, SEED_SIZE)

        entries = circuit.encode(ones)
        encoded, proof_masks, parts = (
            Vector.sparse(entries, circuit.encoded_length),
            Vector.zeros(circuit.proof_length),
            [],
        )
        for agg_id, helper_share in enumerate(helper_shares, HELPER):
            mask, proof_mask, blind = self._expand(xof, agg_id, helper_share)
            encoded, proof_masks = encoded - mask, proof_masks + proof_mask
            parts.append(xof.joint_part(blind, agg_id, nonce, mask))
        parts.insert(LEADER, xof.joint_part(leader_blind, LEADER, nonce, encoded))

        joint = xof.joint_randomness(xof.joint_seed(parts), circuit.calls)
        proof = prove(circuit, entries, xof.wire_seeds(prove_seed, circuit.wires), joint) - proof_masks
        return b"".join(parts), [encoded.encode() + proof.encode() + leader_blind, *helper_shares]

    def verify_init(
        self, verify_key: bytes, ctx: bytes, agg_id: int, nonce: bytes, public_share: bytes, input_share: bytes
    ) -> tuple[VerifyState, bytes]:
        """A server's state and its verifier share. Nearly all of the work is here."""
        from reticent.wire.prio3 import verifier  # loads Numba, which a device need not have

        if len(verify_key) != VERIFY_KEY_SIZE or not 0 <= agg_id < self.shares:
            raise OptionError(f"A server needs a key of {VERIFY_KEY_SIZE} bytes and a number below {self.shares}.")
        check_size("The nonce", nonce, NONCE_SIZE)
        check_size("The public share", public_share, self.public_share_size)
        check_size("The input share", input_share, self.input_share_size(agg_id))
        circuit, xof = self.circuit, Xof(self.circuit.algorithm, ctx)
        encoded, proof, blind = self._expand(xof, agg_id, input_share)

        # The device's word is taken for the other servers' parts until `verify_next`.
        parts = _pieces(public_share, SEED_SIZE)
        parts[agg_id] = xof.joint_part(blind, agg_id, nonce, encoded)
        joint_seed = xof.joint_seed(parts)
        joint = xof.joint_randomness(joint_seed, circuit.calls)
        randomness = xof.query_randomness(verify_key, nonce, verifier.QUERY_LENGTH)
        answer = verifier.query(circuit, encoded, proof, joint, randomness, self.shares)
        return VerifyState(encoded[: circuit.length], joint_seed), answer.encode() + parts[agg_id]

    def verifier_shares_to_message(self, ctx: bytes, verifier_shares: Sequence[bytes]) -> bytes:
        """From all servers' verifier shares, the leader's first. Raises `ShareError` unless the proof holds."""
        from reticent.wire.prio3 import verifier

        if len(verifier_shares) != self.shares:
            raise ShareError(f"A report needs {self.shares} verifier shares, not {len(verifier_shares)}.")
        answers = Vector.zeros(self.circuit.verifier_length)
        for share in verifier_shares:
            check_size("A verifier share", share, self.verifier_share_size)
            answers += Vector.decode(share[:-SEED_SIZE], len(answers))
        if not verifier.decide(answers):
            raise ShareError("The report does not prove that it holds only bits, with few enough ones.")
        return Xof(self.circuit.algorithm, ctx).joint_seed(share[-SEED_SIZE:] for share in verifier_shares)

    def verify_next(self, state: VerifyState, verifier_message: bytes) -> Vector:
        """The output share, for the server to add to its sum."""
        check_size("The verifier message", verifier_message, self.verifier_message_size)
        if not compare_digest(verifier_message, state.joint_seed):
            raise ShareError("The report's public share does not belong to its input shares.")
        return state.output_share

    def _expand(self, xof: Xof, agg_id: int, input_share: bytes) -> tuple[Vector, Vector, bytes]:
        """A server's shares of the encoded measurement and of the proof, and its blind."""
        length, proof_length = self.circuit.encoded_length, self.circuit.proof_length
        body, blind = input_share[:-SEED_SIZE], input_share[-SEED_SIZE:]
        if agg_id != LEADER:
            return xof.measurement_share(body, agg_id, length), xof.proof_share(body, agg_id, proof_length), blind
        both = Vector.decode(body, length + proof_length)
        return both[:length], both[length:], blind


def _pieces(data: bytes, size: int) -> list[bytes]:
    return [data[start : start + size] for start in range(0, len(data), size)]
