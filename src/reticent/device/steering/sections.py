"""A site's categories by one reader's interest."""

import numpy as np

from reticent.device.steering.reader import Reader
from reticent.device.steering.settings import STRONGEST
from reticent.device.steering.terms import about
from reticent.models.request import known_history

_STATED_READS = 5  # a section that is all about a stated interest is as good as one with this many reads


def sections(reader: Reader) -> list[str]:
    """Those that have anything to show. Likes count for a section and dislikes against; popularity settles ties."""
    contents, allowed = reader.model.contents, reader.allowed(None, None, None)
    read, stated = np.zeros((2, len(contents.items)))
    items, strengths = known_history(reader.history(), contents.numbers)
    read[items] = np.where(strengths > 0, strengths, -1)
    for wish in reader.wishes():
        stated += wish.items
    for facet, trait in reader.traits.items():
        stated += about(contents, facet) * (trait.value / STRONGEST)
    spelled = {name.casefold(): name for names in reversed(contents.categories or ()) for name in names}
    standing = {
        spelled[name]: (
            read[members].sum() + _STATED_READS * stated[live].mean(),
            contents.popularity[live].sum(),
            len(live),
        )
        for name, members in contents.members.items()
        if len(live := members[allowed[members]])
    }
    return sorted(sorted(standing), key=standing.__getitem__, reverse=True)
