import json
import random
from itertools import product

import numpy as np
import pytest

from prio3_reports import CTX, EDGES, NONCE, P, encoded, verify
from reticent.wire.prio3 import Prio3, unshard
from reticent.wire.prio3.circuit import Circuit
from web_worker import WorkerError

SOURCE = """
import { Prio3 } from "./src/prio3";
import { Circuit } from "./src/prio3/circuit";
import { readVector, subtractFrom } from "./src/prio3/field";

class Histogram extends Circuit {
  algorithm = 4;
  weightPlaces() { return []; }
  encode(ones) { return ones; }
}

const functions = {
  shard({ length, max_weight, chunk_length, shares, ctx, ones, nonce, rand }) {
    const prio3 = new Prio3(length, max_weight ?? 1, chunk_length, shares);
    if (max_weight === undefined) prio3.circuit = new Histogram(length, 1, chunk_length);
    const { publicShare, inputShares } = prio3.shard(ctx, ones, nonce, rand);
    return [publicShare, inputShares];
  },
  chunkLengths: (lengths) => lengths.map((length) => new Circuit(length, 1).chunkLength),
  subtract: (a, b) => (subtractFrom(a, b), a),
  readVector(stream, length) {
    let at = 0;
    return readVector((size) => stream.slice(at, (at += size)), length);
  },
};
"""


@pytest.fixture
def shard(call):
    return lambda **given: tuple(call("shard", {"ctx": CTX, "nonce": NONCE} | given))


def test_shards_are_the_drafts(shard, public_data):
    for kind, number in product(("MultihotCountVec", "Histogram"), range(3)):
        case = json.loads((public_data / "vectors" / "vdaf" / f"Prio3{kind}_{number}.json").read_bytes())
        for report in case.pop("reports"):
            ones = [report["measurement"]] if kind == "Histogram" else np.flatnonzero(report["measurement"]).tolist()
            given = {name: bytes.fromhex((case | report)[name]) for name in ("ctx", "nonce", "rand")}
            public, inputs = shard(**case | given, ones=ones)
            assert (public.hex(), [each.hex() for each in inputs]) == (report["public_share"], report["input_shares"])


def test_the_servers_accept_a_report_of_full_size_and_no_two_are_alike(shard):
    ones = sorted({0, 64_979, *random.Random(1).sample(range(64_980), 200)})
    first, second = (shard(length=64_980, max_weight=256, ones=ones) for _ in range(2))
    assert np.repeat(np.arange(64_980), unshard(verify(Prio3(64_980, 256), *first))).tolist() == ones
    assert not set(first[1]) & set(second[1])


def test_both_languages_give_the_same_bytes_for_every_weight(shard):
    rand, ctx = random.Random(2).randbytes(128), bytes(300)  # its length takes two bytes
    for max_weight in (1, 6, 7, 8):
        for weight in range(max_weight + 1):
            ones = [*range(weight)] * 2
            made = shard(length=45, max_weight=max_weight, ones=ones, ctx=ctx, rand=rand)
            assert made == Prio3(45, max_weight).shard(ctx, ones, NONCE, rand)


def test_both_languages_choose_the_same_chunk_length(call):
    lengths = [*range(1, 3000), *range(3000, 1_000_000, 499), 1_000_000]
    assert call("chunkLengths", lengths) == [Circuit(length, 1).chunk_length for length in lengths]


def test_borrows_and_numbers_outside_the_field(call):
    a, b = zip(*product(EDGES, repeat=2), strict=True)
    assert call("subtract", encoded(a), encoded(b)) == encoded((x - y) % P for x, y in zip(a, b, strict=True))
    assert call("readVector", encoded([P, 1, P - 1, 2**128 - 1, P + 1, 2, 3]), 3) == encoded([1, P - 1, 2])


def test_bad_arguments_are_refused(shard):
    for change, cause in [
        ({"ones": [1, 2, 3]}, "number of ones"),
        ({"ones": [10]}, "position"),
        ({"ones": [-1]}, "position"),
        ({"ones": [0.5]}, "position"),
        ({"nonce": bytes(1)}, "nonce"),
        ({"rand": bytes(1)}, "randomness"),
        ({"ctx": bytes(65_528)}, "context"),
        ({"length": 10**9}, "number of cells"),
        ({"max_weight": 11}, "most ones"),
        ({"chunk_length": 0}, "chunk length"),
        ({"shares": 1}, "servers"),
    ]:
        with pytest.raises(WorkerError, match=f"^RangeError.*{cause}"):
            shard(**{"length": 10, "max_weight": 2, "ones": [1]} | change)
