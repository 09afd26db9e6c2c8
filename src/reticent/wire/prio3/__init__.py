"""Prio3MultihotCountVec of draft-irtf-cfrg-vdaf-20: sums of bit vectors that no single server can read.

A device splits its bits into random shares, one for each server, with shares of a proof that they are bits and that
few are ones. Only checking that proof needs Numba.
"""

from reticent.wire.prio3.field import ShareError, Vector, unshard
from reticent.wire.prio3.vdaf import HELPER, LEADER, NONCE_SIZE, VERIFY_KEY_SIZE, Prio3, VerifyState

__all__ = [
    "HELPER",
    "LEADER",
    "NONCE_SIZE",
    "VERIFY_KEY_SIZE",
    "Prio3",
    "ShareError",
    "Vector",
    "VerifyState",
    "unshard",
]
