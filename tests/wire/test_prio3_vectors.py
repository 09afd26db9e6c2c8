"""The test vectors of draft-irtf-cfrg-vdaf-20."""

import json
from contextlib import nullcontext

import numpy as np
import pytest

from prio3_reports import Histogram
from reticent.wire.prio3 import Prio3, ShareError, Vector, unshard
from reticent.wire.prio3.xof import open_stream, read_vector

FAULTS = ("helper_jr_blind", "leader_jr_blind", "public_share", "verifier_message")
NAMES = [f"{kind}_{number}" for kind in ("MultihotCountVec", "Histogram") for number in range(3)]
NAMES += [f"Histogram_bad_{fault}" for fault in FAULTS]

unhex = bytes.fromhex


class Replay:
    """A method for each operation that a file of vectors can list."""

    def __init__(self, case):
        self.case, self.ctx, self.states, self.outputs = case, unhex(case["ctx"]), {}, {}
        self.prio3 = Prio3(case["length"], case.get("max_weight", 1), case["chunk_length"], shares=case["shares"])
        if "max_weight" not in case:
            self.prio3.circuit = Histogram(case["length"], 1, case["chunk_length"])

    def shard(self, report, _):
        measurement = report["measurement"]
        ones = np.flatnonzero(measurement) if isinstance(measurement, list) else [measurement]
        public, inputs = self.prio3.shard(self.ctx, ones, unhex(report["nonce"]), unhex(report["rand"]))
        assert public.hex() == report["public_share"]
        assert [share.hex() for share in inputs] == report["input_shares"]

    def verify_init(self, report, server):
        messages = map(unhex, (report["nonce"], report["public_share"], report["input_shares"][server]))
        self.states[server], share = self.prio3.verify_init(unhex(self.case["verify_key"]), self.ctx, server, *messages)
        assert share.hex() == report["verifier_shares"][0][server]

    def verifier_shares_to_message(self, report, _):
        message = self.prio3.verifier_shares_to_message(self.ctx, list(map(unhex, report["verifier_shares"][0])))
        assert message.hex() == report["verifier_messages"][0]

    def verify_next(self, report, server):
        output = self.prio3.verify_next(self.states[server], unhex(report["verifier_messages"][0]))
        assert output.encode().hex() == report["out_shares"][server]
        self.outputs.setdefault(server, []).append(output)

    def aggregate(self, _, server):
        total = sum(self.outputs[server], Vector.zeros(self.case["length"]))
        assert total.encode().hex() == self.case["agg_shares"][server]

    def unshard(self, *_):
        shares = [Vector.decode(unhex(share), self.case["length"]) for share in self.case["agg_shares"]]
        assert unshard(shares).tolist() == self.case["agg_result"]


@pytest.mark.parametrize("name", NAMES)
def test_every_operation_gives_the_drafts_bytes_or_is_rejected(public_data, name):
    case = json.loads((public_data / "vectors" / "vdaf" / f"Prio3{name}.json").read_bytes())
    replay = Replay(case)
    for step in case["operations"]:
        with nullcontext() if step["success"] else pytest.raises(ShareError):
            getattr(replay, step["operation"])(case["reports"][step.get("report_index", 0)], step.get("aggregator_id"))
    assert case["operations"][-1]["success"] == ("bad" not in name)


def test_the_xof_gives_the_drafts_bytes(public_data):
    case = json.loads((public_data / "vectors" / "vdaf" / "XofTurboShake128.json").read_bytes())
    inputs = [unhex(case[name]) for name in ("seed", "dst", "binder")]
    assert open_stream(*inputs)(32).hex() == case["derived_seed"]
    assert read_vector(open_stream(*inputs), case["length"]).encode().hex() == case["expanded_vec_field128"]
