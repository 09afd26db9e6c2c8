"""The machine-readable privacy statement. It is made from the settings in force, and holds no exact count."""

from reticent.aggregation.closing import LONGEST_EPOCH
from reticent.privacy.halves import epsilon_against_one_server
from reticent.server.limits import BODY_SECONDS, SLOW_BODY_SECONDS
from reticent.server.state import Current
from reticent.wire.contribution import MAX_BYTES, MAX_ID_LENGTH, MAX_ITEMS, UPLOAD_PATH
from reticent.wire.epoch_settings import digest_of
from reticent.wire.publication import MODEL_PATH, UNIT
from reticent.wire.report import MAX_REPORT_BYTES, REPORT_PATH

STATEMENT_PATH = "/.well-known/reticent.json"

_ALWAYS_COLLECTED = ["item ids", "whole stars for each", "a random id for one contribution"]
_SPLIT = ["one of two random shares of a vector of bits", "a random id for one contribution"]
_ORDER = "for some of the items, which of the others was read just before"


def statement(current: Current, uploads_per_minute: int) -> dict[str, object]:
    manifest, schedule = current.manifest, current.rules.schedule
    arranged, is_split = current.rules.arrangement, manifest.channel == "split"
    guarantee = {"unit": UNIT, "epsilon": manifest.epoch.epsilon, "delta": manifest.epoch.delta}
    readers = "The two operators together" if is_split else "The operator"
    if is_split:
        guarantee["epsilon_against_one_server"] = epsilon_against_one_server(manifest.epoch.guarantee)
    return {
        "statement": 1,
        "purpose": "To learn one recommendation model, the same for everybody, which each device applies for itself.",
        "channel": manifest.channel,
        "second_server": {"address": arranged.second_server, "key": manifest.second and manifest.second.key}
        if is_split
        else None,
        "settings": manifest.settings and digest_of(manifest.settings).hex(),
        "relay": arranged.relay,
        "tokens": arranged.tokens,
        "accepts_contributions": manifest.sensitive is not None,
        "requires_consent": True,
        "collects": _SPLIT if is_split else _ALWAYS_COLLECTED + [_ORDER] * current.asks_for_order,
        "sees_and_does_not_keep": ["network address", "time of each request"],
        "never_receives": ["single visits", "times and durations of reading", "withheld items"],
        "cookies": False,
        "guarantee": guarantee,
        "not_protected": [
            f"{readers} can read a contribution until its epoch has closed.",
            "The site still sees its own page views.",
        ],
        "epoch": {
            "number": manifest.epoch.number,
            "opened": manifest.epoch.opened,
            "shortest_seconds": schedule.shortest.total_seconds(),
            "longest_seconds": LONGEST_EPOCH.total_seconds(),
            "min_readers": current.min_readers,
        },
        "retention": {
            "contributions": "Encrypted until their epoch has closed, then deleted, and their key destroyed.",
            "can_be_withdrawn": "No." if is_split else "Until their epoch closes.",
            "noisy_totals_half_life_seconds": current.rules.half_life.total_seconds(),
        },
        "sensitive": manifest.sensitive,
        "limits": {
            "bytes": MAX_REPORT_BYTES if is_split else MAX_BYTES,
            "items": MAX_ITEMS,
            "id_length": MAX_ID_LENGTH,
            "body_seconds": SLOW_BODY_SECONDS if is_split else BODY_SECONDS,
            "uploads_per_minute_and_address": uploads_per_minute or None,
        },
        "model": {"version": manifest.version, "key": manifest.signers[-1].key, **current.figures},
        "paths": {"model": MODEL_PATH, "contributions": REPORT_PATH if is_split else UPLOAD_PATH},
    }
