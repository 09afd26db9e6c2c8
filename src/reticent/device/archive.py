"""A profile as a JSON file that its reader can read, keep, or take to another device; and events from a log."""

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec
from msgspec import Struct

from reticent.data.options import ReadOptions
from reticent.device.events import DAY, Event, moment
from reticent.device.ledger import Charge, DeviceLedger
from reticent.device.outbox import Outgoing, Spent, spent
from reticent.device.policy import Choices, Policy
from reticent.device.steering.settings import UNSTEERED, Steering
from reticent.device.store import Shelf
from reticent.errors import DataError, OptionError
from reticent.files import FilePath
from reticent.wire.address import bare
from reticent.wire.contribution import MAX_ID_LENGTH

if TYPE_CHECKING:
    from reticent.data.interactions import Source

MAX_BYTES = 64 << 20
_LONGEST_GAP = 1800  # after this, the next request says nothing of how long the page was read


class Archive(Struct, frozen=True):
    format: Literal["reticent-profile-1"]
    events: list[Event]
    shared: frozenset[str]
    """Reads that have entered a contribution."""
    policy: Policy
    ledger: list[Charge]
    steering: Steering = UNSTEERED
    consent: bool | None = None
    open_contribution: dict[str, int] | None = None
    open_order: dict[str, str] | None = None
    """With `consent` and `open_contribution`, only there to be read: an import takes over none of them."""


def export(shelf: Shelf, choices: Choices, now: float) -> bytes:
    outgoing, charges = shelf.get(Outgoing), DeviceLedger(shelf.db, now).charges()
    sent = (outgoing.layer.ratings, outgoing.layer.after) if outgoing else (None, None)
    steering = shelf.get(Steering) or UNSTEERED
    archive = Archive(
        "reticent-profile-1", shelf.events(), spent(shelf), choices.policy, charges, steering, choices.consent, *sent
    )
    return msgspec.json.format(msgspec.json.encode(archive, order="deterministic")) + b"\n"


def read(path: FilePath, now: float) -> Archive:
    try:
        with Path(path).open("rb") as file:
            if len(data := file.read(MAX_BYTES + 1)) > MAX_BYTES:
                raise DataError(f"{path} is larger than the {MAX_BYTES >> 20} MiB that an exported profile may be.")
        archive = msgspec.json.decode(data.decode("utf-8-sig"), type=Archive)
        events = [msgspec.structs.replace(event.checked(), at=moment(event.at, now)) for event in archive.events]
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from error
    except (msgspec.DecodeError, UnicodeError, OptionError, RecursionError) as error:
        raise DataError(f"{path} is not a profile as `export` writes it: {error}") from None
    for cost in (charge.cost for charge in archive.ledger):
        if not (cost.rho > 0 and 0 < cost.conversion_delta < 1 and 0 <= cost.selection_delta < 1):
            raise DataError(f"The ledger in {path} has a cost that no contribution could have.")
    return msgspec.structs.replace(archive, events=events)


def merge_ledger(shelf: Shelf, archive: Archive, now: float) -> None:
    """What the reader has spent goes with them, or moving would lift the cap."""
    ledger = DeviceLedger(shelf.db, now)
    for charge in archive.ledger:
        ledger.add(charge)
    shelf.put(Spent(spent(shelf) | archive.shared))


def visits_in(source: Source, visitor: str | None, now: float) -> list[Event]:
    """The pages of an access log. The time until the next one stands for the time spent reading."""
    from reticent.data.interactions import read_interactions

    log = read_interactions(source, ReadOptions(layout="apache", user="address", item="with_query"), need_time=True)
    # A server logs the bytes outside ASCII as \xhh.
    visitors, pages = log.user_ids.to_list(), log.item_ids.str.replace_all(r"\\x([[:xdigit:]]{2})", "%$1").to_list()
    pages = [page if len(page) <= MAX_ID_LENGTH else bare(page) for page in pages]
    if visitor is None and len(visitors) > 1:
        raise DataError(
            f'The log has {len(visitors):,} visitors. Give visitor= one address, or "all" if all are yours.'
        )
    if visitor not in (None, "all", *visitors):
        raise DataError("That visitor is not in the log.")
    assert log.times is not None
    rows = slice(None) if visitor in (None, "all") else log.users == visitors.index(visitor)
    visits = sorted(zip((log.times[rows] / 1000).tolist(), log.items[rows].tolist(), strict=True))
    ends = [at for at, _ in visits[1:]] + [float("inf")]
    if visits[-1][0] > now + DAY:
        raise DataError(f"The log runs into the future, to {datetime.fromtimestamp(visits[-1][0], UTC):%Y-%m-%d}.")
    return [
        Event(pages[page], "visit", at, end - at if end - at <= _LONGEST_GAP else None)
        for (at, page), end in zip(visits, ends, strict=True)
        if len(pages[page]) <= MAX_ID_LENGTH
    ]
