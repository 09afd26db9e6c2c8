"""Read a log for a tool whose result is not private, so that one row's date may settle how the others are read."""

from contextlib import suppress

from reticent.data.interactions import Interactions, Source, read_interactions, unprotected
from reticent.data.options import ReadOptions
from reticent.errors import DataError


def read_dated(source: Source, options: ReadOptions) -> Interactions:
    """With times if it has any. A build reads each date alone, and so cannot tell a day from a month."""
    log = read_interactions(source, options, want_time=True)
    if log.times is not None and options.time_format is None and not log.times.all():
        with suppress(DataError):  # the log's notes already name the rows with no clear time
            dated = read_interactions(source, options, need_time=True)
            log = dated if len(dated.users) == len(log.users) else log
    return unprotected(log)
