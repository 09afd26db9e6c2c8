"""The first tables."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, LargeBinary, Text

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "site",
        Column("id", Integer, primary_key=True, autoincrement=False),
        Column("version", BigInteger, nullable=False),
        Column("edition", Integer, nullable=False),
        Column("release", Integer, nullable=False),
        Column("published", Integer, nullable=False),
        Column("is_news", Boolean, nullable=False),
        Column("notices", LargeBinary, nullable=False),
        Column("rules", LargeBinary, nullable=False),
        Column("signers", LargeBinary, nullable=False),
        Column("catalog_file", Text),
        Column("model_file", Text),
    )
    op.create_table(
        "documents",
        Column("name", Text, primary_key=True),
        Column("body", LargeBinary, nullable=False),
    )
    op.create_table(
        "epochs",
        Column("number", Integer, primary_key=True, autoincrement=False),
        Column("state", Text, nullable=False, index=True),
        Column("opened", Double, nullable=False),
        Column("epsilon", Double, nullable=False),
        Column("delta", Double, nullable=False),
        Column("selects_items", Boolean, nullable=False),
        Column("count_share", Integer, nullable=False),
        Column("crossing", LargeBinary),
        Column("looked", Double, nullable=False),
        Column("closed", Double),
        Column("publish_at", Double),
        Column("contributions", Integer),
    )
    op.create_table(
        "releases",
        Column("number", Integer, primary_key=True, autoincrement=False),
        Column("parent", Integer),
        Column("epoch", Integer),
        Column("made", Double, nullable=False),
        Column("head_start", Double, nullable=False),
        Column("model", LargeBinary, nullable=False),
        Column("totals", LargeBinary, nullable=False),
    )
    op.create_table(
        "contributions",
        Column("epoch", Integer, primary_key=True),
        Column("tag", LargeBinary, primary_key=True),
        Column("revision", Integer, nullable=False),
        Column("sealed", LargeBinary),
    )
