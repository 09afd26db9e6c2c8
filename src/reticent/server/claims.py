"""What may be had only once in an epoch: a token by one contribution, and a vouched reader's token by one request."""

from collections.abc import Sequence

from sqlalchemy import Connection, select

from reticent.server.database import Database
from reticent.server.schema import claims


def claim(database: Database, db: Connection, epoch: int, wanted: Sequence[tuple[bytes, bytes]]) -> list[bool]:
    """For each thing and claimant, whether it is now that claimant's. To claim it again changes nothing."""
    if not wanted:
        return []
    # In one order, so that two replicas cannot each wait for a row of the other's.
    rows = [{"epoch": epoch, "tag": tag, "holder": holder} for tag, holder in sorted(wanted, key=lambda pair: pair[0])]
    db.execute(database.insert(claims).on_conflict_do_nothing(), rows)
    among = (claims.c.epoch == epoch) & claims.c.tag.in_([tag for tag, _ in wanted])
    held = set(map(tuple, db.execute(select(claims.c.tag, claims.c.holder).where(among))))
    return [pair in held for pair in wanted]
