"""The tables as they now stand. A change here needs a migration. Times are Unix seconds."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, LargeBinary, MetaData, Table, Text

metadata = MetaData()

site = Table(
    "site",  # one row
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("version", BigInteger, nullable=False),
    Column("edition", Integer, nullable=False),  # rises with any change of rules, catalogue or release
    Column("release", Integer, nullable=False),  # the one that the next epoch builds on
    Column("published", Integer, nullable=False),  # the same, except while that waits for its beat
    Column("is_news", Boolean, nullable=False),
    Column("notices", LargeBinary, nullable=False),  # of how --sensitive fits the catalogue
    Column("rules", LargeBinary, nullable=False),
    Column("signers", LargeBinary, nullable=False),
    # Digests of the last files given as --catalog and --model, so that a restart does not undo later changes.
    Column("catalog_file", Text),
    Column("model_file", Text),
)

documents = Table(
    "documents",  # the catalogue, the feeds' stories and the published file, which are large and change rarely
    metadata,
    Column("name", Text, primary_key=True),
    Column("body", LargeBinary, nullable=False),
)

epochs = Table(
    "epochs",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("state", Text, nullable=False, index=True),
    Column("opened", Double, nullable=False),
    Column("epsilon", Double, nullable=False),
    Column("delta", Double, nullable=False),
    Column("selects_items", Boolean, nullable=False),
    Column("count_share", Integer, nullable=False),
    Column("crossing", LargeBinary),  # sealed with the epoch's key
    Column("looked", Double, nullable=False),
    Column("closed", Double),
    Column("publish_at", Double),
    Column("contributions", Integer),
    Column("settings", Text),
    Column("arrangement", LargeBinary),
    Column("seconding", LargeBinary),  # a split epoch takes reports once it has this
    Column("issuer", LargeBinary),  # the key for tokens, sealed with the epoch's key
)

releases = Table(
    "releases",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("parent", Integer),
    Column("epoch", Integer),
    Column("made", Double, nullable=False),
    Column("head_start", Double, nullable=False),
    Column("model", LargeBinary, nullable=False),
    Column("totals", LargeBinary, nullable=False),
)

contributions = Table(
    "contributions",
    metadata,
    Column("epoch", Integer, primary_key=True),
    Column("tag", LargeBinary, primary_key=True),
    Column("revision", Integer, nullable=False),
    Column("sealed", LargeBinary),  # NULL once withdrawn, so that a stray retry cannot bring it back
)

pending = Table(
    "pending",  # reports that wait to be verified, by their nonces
    metadata,
    Column("epoch", Integer, primary_key=True),
    Column("tag", LargeBinary, primary_key=True),
    Column("body", LargeBinary, nullable=False),
)

verdicts = Table(
    "verdicts",
    metadata,
    Column("epoch", Integer, primary_key=True),
    Column("tag", LargeBinary, primary_key=True),
    Column("message", LargeBinary, nullable=False),  # empty for a report that was rejected
)

sums = Table(
    "sums",
    metadata,
    Column("epoch", Integer, primary_key=True, autoincrement=False),
    Column("reports", Integer, nullable=False),
    Column("checksum", LargeBinary, nullable=False),
    Column("sealed", LargeBinary, nullable=False),
)

claims = Table(
    "claims",  # spent tokens, and readers who have had theirs
    metadata,
    Column("epoch", Integer, primary_key=True),
    Column("tag", LargeBinary, primary_key=True),
    Column("holder", LargeBinary, nullable=False),
)
