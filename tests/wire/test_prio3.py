import os
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prio3_reports import CTX, KEY, NONCE, P, encoded, shard_unchecked, verify
from reticent import OptionError
from reticent.wire.prio3 import HELPER, LEADER, Prio3, ShareError, Vector, unshard, verifier
from reticent.wire.prio3.circuit import Circuit

SMALL, FULL = Prio3(20, 5), Prio3(64_980, 256)


def ones_in(output_shares):
    total = unshard(output_shares)
    return np.repeat(np.arange(len(total)), total).tolist()


def flipped(data, position):
    return data[:position] + bytes([data[position] ^ 1]) + data[position + 1 :]


@given(st.data())
def test_any_valid_measurement_comes_back(data):
    length = data.draw(st.integers(1, 70))
    max_weight = data.draw(st.integers(1, length))
    prio3 = Prio3(length, max_weight, data.draw(st.none() | st.integers(1, 80)))
    ones = data.draw(st.lists(st.integers(0, length - 1), max_size=max_weight))
    assert ones_in(verify(prio3, *prio3.shard(CTX, ones, NONCE))) == sorted(set(ones))


def test_reports_of_full_size_add_up_on_threads_with_noise_and_storage():
    rng = np.random.default_rng(1)
    histories = [rng.choice(64_980, weight, replace=False) for weight in (0, 1, 255, 256)]
    with ThreadPoolExecutor(4) as pool:
        outputs = list(pool.map(lambda ones: verify(FULL, *FULL.shard(CTX, ones, NONCE)), histories))
    noises = rng.integers(-50, 50, (2, 64_980))
    sums = [sum(shares, Vector.from_signed(noise)) for *shares, noise in zip(*outputs, noises, strict=True)]
    stored = [Vector.decode(total.encode(), 64_980) for total in sums]
    assert stored == sums
    assert np.array_equal(unshard(stored), np.bincount(np.concatenate(histories), minlength=64_980) + noises.sum(0))
    with pytest.raises(ShareError, match="same reports"):
        unshard([sums[LEADER] - outputs[0][LEADER], sums[HELPER]])


def test_messages_have_the_stated_sizes():
    public, inputs = FULL.shard(CTX, [7], NONCE)
    started = [FULL.verify_init(KEY, CTX, server, NONCE, public, inputs[server]) for server in (LEADER, HELPER)]
    message = FULL.verifier_shares_to_message(CTX, [share for _, share in started])
    assert len(public) == FULL.public_share_size
    assert len(inputs[LEADER]) == FULL.input_share_size(LEADER) < 1_090_000
    assert len(inputs[HELPER]) == FULL.input_share_size(HELPER) == 64
    assert {len(share) for _, share in started} == {FULL.verifier_share_size}
    assert len(message) == FULL.verifier_message_size
    assert len(FULL.verify_next(started[HELPER][0], message).encode()) == FULL.circuit.length * 16


def test_no_chunk_length_gives_a_shorter_proof_than_the_default():
    for length in (*range(1, 80), 254, 255, 960, 961, 4000):
        shortest = min(Circuit(length, 1, chunk).proof_length for chunk in range(1, length + 2))
        assert Circuit(length, 1).proof_length == shortest


@pytest.mark.parametrize("prio3", [SMALL, FULL], ids=["small", "full"])
def test_an_invalid_measurement_is_rejected_despite_an_honest_proof(prio3):
    length, most = prio3.circuit.length, prio3.circuit.max_weight
    allowed = dict.fromkeys(range(most), 1)
    assert ones_in(verify(prio3, *shard_unchecked(prio3, CTX, allowed, NONCE))) == list(allowed)
    too_many = allowed | {length - 1: 1}
    for values in (
        too_many,
        too_many | {length: 2},
        {3: 2},
        {3: 1000, 4: -999},
        {3: -1, length - 1: 1},
        {3: 1, length: 0},
    ):
        with pytest.raises(ShareError, match="only bits"):
            verify(prio3, *shard_unchecked(prio3, CTX, values, NONCE))


def test_a_gadget_that_lies_about_a_value_of_two_is_rejected():
    circuit = SMALL.circuit
    public, (leader, helper) = shard_unchecked(SMALL, CTX, {0: 2}, NONCE)
    vectors = Vector.decode(leader[:-32], circuit.encoded_length + circuit.proof_length)

    def circuit_output(share):
        answers = [SMALL.verify_init(KEY, CTX, n, NONCE, public, s)[1][:16] for n, s in enumerate((share, helper))]
        return sum(int.from_bytes(answer, "little") for answer in answers) % P

    def lowered(amount):
        first_call = circuit.encoded_length + circuit.wires + 2
        return (vectors - Vector.sparse({first_call: amount}, len(vectors))).encode() + leader[-32:]

    wrong = circuit_output(leader)
    forged = lowered(wrong * pow(wrong - circuit_output(lowered(1)), -1, P))
    assert circuit_output(forged) == 0
    with pytest.raises(ShareError, match="only bits"):
        verify(SMALL, public, [forged, helper])


def test_a_change_to_any_element_or_seed_is_rejected():
    messages = SMALL.shard(CTX, [2, 3], NONCE, random.Random(1).randbytes(128))
    messages = [messages[0], *messages[1]]
    for which, message in enumerate(messages):
        for position in range(0, len(message), 16):
            public, *inputs = (flipped(m, position) if n == which else m for n, m in enumerate(messages))
            with pytest.raises(ShareError):
                verify(SMALL, public, inputs)


@pytest.mark.parametrize("other", [{"ctx": b"another"}, {"nonce": bytes(16)}])
def test_a_report_holds_only_for_its_context_and_nonce(other):
    with pytest.raises(ShareError):
        verify(SMALL, *SMALL.shard(CTX, [2], NONCE), **other)


def test_malformed_messages_are_named():
    public, (leader, helper) = SMALL.shard(CTX, [2], NONCE)
    state, share = SMALL.verify_init(KEY, CTX, LEADER, NONCE, public, leader)
    for cause, attempt in [
        ("nonce has 15", lambda: verify(SMALL, public, [leader, helper], nonce=NONCE[1:])),
        ("nonce has 0", lambda: SMALL.shard(CTX, [2], b"")),
        ("randomness has 0", lambda: SMALL.shard(CTX, [2], NONCE, b"")),
        ("public share has 65", lambda: verify(SMALL, public + b"0", [leader, helper])),
        ("input share has 64", lambda: verify(SMALL, public, [helper, leader])),
        ("input share has 0", lambda: verify(SMALL, public, [leader, b""])),
        ("modulus", lambda: verify(SMALL, public, [encoded([P]) + leader[16:], helper])),
        ("modulus", lambda: verify(SMALL, public, [leader[:-48] + encoded([P]) + leader[-32:], helper])),
        ("2 verifier shares", lambda: SMALL.verifier_shares_to_message(CTX, [share])),
        ("verifier share has 0", lambda: SMALL.verifier_shares_to_message(CTX, [share, b""])),
        ("modulus", lambda: SMALL.verifier_shares_to_message(CTX, [share, encoded([P]) + share[16:]])),
        ("verifier message has 0", lambda: SMALL.verify_next(state, b"")),
        ("at most 5 ones", lambda: SMALL.shard(CTX, range(6), NONCE)),
        ("from 0 to 19", lambda: SMALL.shard(CTX, [20], NONCE)),
        ("from 0 to 19", lambda: SMALL.shard(CTX, [-1], NONCE)),
    ]:
        with pytest.raises(ShareError, match=cause):
            attempt()


def test_a_servers_own_mistake_is_not_taken_for_a_bad_report():
    public, (_, helper) = SMALL.shard(CTX, [2], NONCE)
    for key, ctx, server in [(KEY[1:], CTX, HELPER), (KEY, CTX, 2), (KEY, CTX, -1), (KEY, bytes(65_528), HELPER)]:
        with pytest.raises(OptionError):
            SMALL.verify_init(key, ctx, server, NONCE, public, helper)
    for settings in [(0, 1), (10**9, 1), (5, 0), (5, 6), (20_000, 10_001), (5, 1, 0)]:
        with pytest.raises(OptionError):
            Prio3(*settings)


def test_a_proof_is_not_checked_at_a_point_that_shows_the_measurement():
    circuit = SMALL.circuit
    vectors = map(Vector.zeros, (circuit.encoded_length, circuit.proof_length, circuit.calls))
    with pytest.raises(ShareError, match="reveal"):
        verifier.query(circuit, *vectors, Vector.of([5, 6, -1]), 2)


def test_shares_are_new_each_time_and_stay_out_of_a_repr():
    (public, inputs), (_, others) = (SMALL.shard(CTX, [2], NONCE) for _ in range(2))
    assert not set(inputs) & set(others)
    state, _ = SMALL.verify_init(KEY, CTX, LEADER, NONCE, public, inputs[LEADER])
    assert repr(state) == "VerifyState(output_share=Vector(20 elements))"


def test_only_verifying_loads_numba_and_it_needs_no_folder_for_a_cache():
    program = """
import sys
from reticent.wire.prio3 import Prio3
prio3 = Prio3(9, 2)
public, inputs = prio3.shard(b"", [4], bytes(16))
assert "numba" not in sys.modules
shares = [prio3.verify_init(bytes(32), b"", n, bytes(16), public, inputs[n])[1] for n in (0, 1)]
prio3.verifier_shares_to_message(b"", shares)
assert sys.modules["reticent.wire.prio3.kernels"].wires.stats.cache_path is None
"""
    # Numba then finds no folder, as in a read-only install without a home.
    nowhere = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": ""}
    subprocess.run([sys.executable, "-W", "error", "-c", program], env=os.environ | nowhere, check=True)
