"""Where a build runs."""

from functools import partial

from reticent.data.sources import Source, is_on_spark
from reticent.engines.building import Engine
from reticent.errors import OptionError, needing
from reticent.files import is_url


def cluster_for(log: Source, engine: str | None, master: str | None) -> Engine | None:
    """`None` for this machine."""
    if engine not in (None, "local", "spark"):
        raise OptionError(f"--engine must be local or spark, not {engine!r}.")
    if engine == "local" or not (engine or is_on_spark(log)):
        if master is not None:
            raise OptionError("--master goes only with --engine spark.")
        if is_on_spark(log) or any(map(is_url, log if isinstance(log, list | tuple) else [log])):
            raise OptionError("A log in a Spark DataFrame, or at an address with ://, needs --engine spark.")
        return None
    with needing("spark", "--engine spark"):
        from reticent.engines.spark import read_log
    return partial(read_log, master=master)
