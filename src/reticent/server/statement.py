"""The machine-readable privacy statement. It is made from the settings in force, and holds no exact count."""

from reticent.aggregation.closing import LONGEST_EPOCH
from reticent.server.limits import BODY_SECONDS
from reticent.server.state import Current
from reticent.wire.contribution import MAX_BYTES, MAX_ID_LENGTH, MAX_ITEMS, UPLOAD_PATH
from reticent.wire.publication import MODEL_PATH, UNIT

STATEMENT_PATH = "/.well-known/reticent.json"

_ALWAYS_COLLECTED = ["item ids", "whole stars for each", "a random id for one contribution"]
_ORDER = "for some of the items, which of the others was read just before"


def statement(current: Current, uploads_per_minute: int) -> dict[str, object]:
    manifest, schedule = current.manifest, current.rules.schedule
    return {
        "statement": 1,
        "purpose": "To learn one recommendation model, the same for everybody, which each device applies for itself.",
        "channel": "direct",
        "accepts_contributions": manifest.sensitive is not None,
        "requires_consent": True,
        "collects": _ALWAYS_COLLECTED + [_ORDER] * current.asks_for_order,
        "sees_and_does_not_keep": ["network address", "time of each request"],
        "never_receives": ["single visits", "times and durations of reading", "withheld items"],
        "cookies": False,
        "guarantee": {"unit": UNIT, "epsilon": manifest.epoch.epsilon, "delta": manifest.epoch.delta},
        "not_protected": [
            "The operator can read a contribution until its epoch has closed.",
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
            "can_be_withdrawn": "Until their epoch closes.",
            "noisy_totals_half_life_seconds": current.rules.half_life.total_seconds(),
        },
        "sensitive": manifest.sensitive,
        "limits": {
            "bytes": MAX_BYTES,
            "items": MAX_ITEMS,
            "id_length": MAX_ID_LENGTH,
            "body_seconds": BODY_SECONDS,
            "uploads_per_minute_and_address": uploads_per_minute or None,
        },
        "model": {"version": manifest.version, "key": manifest.signers[-1].key, **current.figures},
        "paths": {"model": MODEL_PATH, "contributions": UPLOAD_PATH},
    }
