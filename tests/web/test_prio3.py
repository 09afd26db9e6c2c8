import json
import random
from itertools import product

import numpy as np
import pytest

from prio3_browser import in_worker
from prio3_reports import CTX, EDGES, NONCE, P, encoded, verify
from reticent.wire.prio3 import Prio3, unshard
from reticent.wire.prio3.circuit import Circuit

REPORT = {"ctx": CTX.hex(), "nonce": NONCE.hex()}


@pytest.fixture
def run(browser):
    return in_worker(browser)


def test_shards_are_the_drafts(run, public_data):
    for kind, number in product(("MultihotCountVec", "Histogram"), range(3)):
        case = json.loads((public_data / "vectors" / "vdaf" / f"Prio3{kind}_{number}.json").read_bytes())
        for report in case.pop("reports"):
            ones = [report["measurement"]] if kind == "Histogram" else np.flatnonzero(report["measurement"]).tolist()
            made = run("shard", **case, ones=ones, nonce=report["nonce"], rand=report["rand"])
            assert (made["public_share"], made["input_shares"]) == (report["public_share"], report["input_shares"])


def test_the_servers_accept_a_report_of_full_size_and_no_two_are_alike(run):
    ones = sorted({0, 64_979, *random.Random(1).sample(range(64_980), 200)})
    first, second = (run("shard", length=64_980, max_weight=256, ones=ones, **REPORT) for _ in range(2))
    shares = bytes.fromhex(first["public_share"]), list(map(bytes.fromhex, first["input_shares"]))
    assert np.repeat(np.arange(64_980), unshard(verify(Prio3(64_980, 256), *shares))).tolist() == ones
    assert not set(first["input_shares"]) & set(second["input_shares"])


def test_both_languages_give_the_same_bytes_for_every_weight(run):
    rand, ctx = random.Random(2).randbytes(128), bytes(300)  # its length takes two bytes
    for max_weight in (1, 6, 7, 8):
        for weight in range(max_weight + 1):
            ones = [*range(weight)] * 2
            public, inputs = Prio3(45, max_weight).shard(ctx, ones, NONCE, rand)
            made = run(
                "shard", length=45, max_weight=max_weight, ones=ones, ctx=ctx.hex(), nonce=NONCE.hex(), rand=rand.hex()
            )
            assert (made["public_share"], made["input_shares"]) == (public.hex(), [share.hex() for share in inputs])


def test_both_languages_choose_the_same_chunk_length(run):
    lengths = [*range(1, 3000), *range(3000, 1_000_000, 499), 1_000_000]
    assert run("chunk_lengths", lengths=lengths) == [Circuit(length, 1).chunk_length for length in lengths]


def test_borrows_and_numbers_outside_the_field(run):
    a, b = zip(*product(EDGES, repeat=2), strict=True)
    difference = encoded((x - y) % P for x, y in zip(a, b, strict=True))
    assert run("subtract", a=encoded(a).hex(), b=encoded(b).hex()) == difference.hex()
    stream = encoded([P, 1, P - 1, 2**128 - 1, P + 1, 2, 3])
    assert run("read_vector", stream=stream.hex(), length=3) == encoded([1, P - 1, 2]).hex()


def test_bad_arguments_are_refused(run):
    for change, cause in [
        ({"ones": [1, 2, 3]}, "number of ones"),
        ({"ones": [10]}, "position"),
        ({"ones": [-1]}, "position"),
        ({"ones": [0.5]}, "position"),
        ({"nonce": "00"}, "nonce"),
        ({"rand": "00"}, "randomness"),
        ({"ctx": "00" * 65_528}, "context"),
        ({"length": 10**9}, "number of cells"),
        ({"max_weight": 11}, "most ones"),
        ({"chunk_length": 0}, "chunk length"),
        ({"shares": 1}, "servers"),
    ]:
        error = run("shard", **{"length": 10, "max_weight": 2, "ones": [1], **REPORT, **change})["error"]
        assert error.startswith("RangeError")
        assert cause in error
