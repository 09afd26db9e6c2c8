"""The operator's figures. The counts are exact, so all that shows them asks for the token."""

from functools import lru_cache
from typing import Any

from msgspec import Struct
from sqlalchemy import func, select

from reticent.aggregation.newcomers import Jump, jumps
from reticent.models import file
from reticent.server import inbox
from reticent.server.schema import epochs, pending, releases, verdicts
from reticent.server.state import State

_EPOCHS_SHOWN = 30


class EpochStatus(Struct):
    number: int
    state: str
    opened: float
    closed: float | None
    contributions: int
    epsilon: float
    delta: float


class ReleaseStatus(Struct):
    number: int
    epoch: int | None
    """`None` for the empty first release, and for a model from `build`."""
    made: float
    is_current: bool


class JumpStatus(Struct):
    item: str
    place: int
    place_before: int | None


class Status(Struct):
    version: int
    key: str
    accepts_contributions: bool
    channel: str
    waiting: int
    """Reports that the two servers have yet to verify."""
    rejected: int
    """Reports of the open epoch whose proof did not hold."""
    min_readers: int
    model_age_seconds: float
    model: dict[str, Any]
    epochs: list[EpochStatus]
    """Newest first, so the first is the open one."""
    releases: list[ReleaseStatus]
    jumps: list[JumpStatus]
    """Items that the release in use recommends far more than the one before did."""
    notices: list[str]
    """Of how --sensitive fits the catalogue."""
    faults: dict[str, str]


def status(state: State, faults: dict[str, str]) -> Status:
    current = state.current
    with state.reading() as site:
        in_use = site.row.published
        kept = site.db.execute(select(releases.c.number, releases.c.epoch, releases.c.made).order_by("number")).all()
        parent = select(releases.c.parent).where(releases.c.number == in_use).scalar_subquery()
        is_either = (releases.c.number == in_use) | (releases.c.number == parent)
        in_use_and_parent = tuple(
            site.db.scalars(select(releases.c.model).where(is_either).order_by(releases.c.number.desc()))
        )
        waiting = site.db.scalar(select(func.count()).select_from(pending)) or 0
        rejected = inbox.count_in(site.db, verdicts, current.manifest.epoch.number, verdicts.c.message == b"")
        recent = [
            EpochStatus(
                *(row.number, row.state, row.opened, row.closed),
                inbox.count(site.db, row.number) if row.state == "open" else row.contributions,
                *(row.epsilon, row.delta),
            )
            for row in site.db.execute(select(epochs).order_by(epochs.c.number.desc()).limit(_EPOCHS_SHOWN)).all()
        ]
    return Status(
        version=current.manifest.version,
        key=current.manifest.signers[-1].key,
        accepts_contributions=current.manifest.sensitive is not None,
        channel=current.manifest.channel,
        waiting=waiting,
        rejected=rejected,
        min_readers=current.min_readers,
        model_age_seconds=max(site.now - next(row.made for row in kept if row.number == in_use), 0),
        model=current.figures,
        epochs=recent,
        releases=[ReleaseStatus(row.number, row.epoch, row.made, row.number == in_use) for row in reversed(kept)],
        jumps=[JumpStatus(*jump) for jump in _jumps(in_use_and_parent)],
        notices=current.notices,
        faults=dict(faults),
    )


@lru_cache(1)
def _jumps(models: tuple[bytes, ...]) -> list[Jump]:
    return jumps(*map(file.decode, models)) if len(models) == 2 else []
