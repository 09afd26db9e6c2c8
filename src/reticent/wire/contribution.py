"""The one message that a device sends."""

from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from reticent.privacy.obfuscation import STARS

UPLOAD_PATH = "/v1/epochs/{epoch}/contributions"
MAX_BYTES = 256 << 10
MAX_ITEMS = 2500
MAX_ID_LENGTH = 2048
LATE = "late"
"""The error by which a server says that it stored nothing, since the epoch has closed."""

_Id = Annotated[str, Meta(min_length=1, max_length=MAX_ID_LENGTH)]
After = Annotated[
    dict[_Id, _Id],
    Meta(max_length=MAX_ITEMS, description="For some of the rated items, the rated item that was read just before."),
]
Ratings = Annotated[
    dict[_Id, Annotated[int, Meta(ge=STARS[0], le=STARS[-1])]],
    Meta(max_length=MAX_ITEMS, description="Whole stars by item. An empty object withdraws the contribution."),
]


class Message(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    id: Annotated[
        str,
        Meta(pattern="^[0-9a-f]{32}$", max_length=32, description="Random, and for one contribution to one epoch."),
    ]
    revision: Annotated[int, Meta(ge=1, le=1_000_000, description="A higher one replaces a lower one.")]
    ratings: Ratings
    after: After = {}

    def __repr__(self) -> str:
        return f"Message({len(self.ratings):,} ratings)"

    def encode(self) -> bytes:
        """Sorted, since the order of the items could otherwise tell when each was read."""
        return msgspec.json.encode(self, order="sorted")


class Refusal(Struct, frozen=True):
    error: str
    message: str
