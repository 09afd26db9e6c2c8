"""The split channel, relays and tokens. An epoch from before has none of them."""

from alembic import op
from sqlalchemy import Column, Integer, LargeBinary, Text

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.add_column("epochs", Column("settings", Text))
    for name in ("arrangement", "seconding", "issuer"):
        op.add_column("epochs", Column(name, LargeBinary))
    for table, column in (("pending", "body"), ("verdicts", "message"), ("claims", "holder")):
        op.create_table(
            table,
            Column("epoch", Integer, primary_key=True),
            Column("tag", LargeBinary, primary_key=True),
            Column(column, LargeBinary, nullable=False),
        )
    op.create_table(
        "sums",
        Column("epoch", Integer, primary_key=True, autoincrement=False),
        Column("reports", Integer, nullable=False),
        Column("checksum", LargeBinary, nullable=False),
        Column("sealed", LargeBinary, nullable=False),
    )
