"""Everything Reticent raises on purpose. A message names the cause and never quotes a reader's id or history."""

from collections.abc import Iterator
from contextlib import contextmanager


class ReticentError(Exception):
    """A mistake that the user can correct. The command line prints it and exits with status 2."""


class DataError(ReticentError, ValueError):
    """A log, catalogue or other table cannot be read, or can be read in more than one way."""


class OptionError(ReticentError, ValueError):
    """An option has a value that cannot be used."""


class ModelFileError(ReticentError, ValueError):
    """A model file is missing, damaged, too large or of a newer format."""


class OutputError(ReticentError):
    """A result cannot be written where it was asked for."""


class BudgetError(ReticentError):
    """The ledger cannot record a release, or the release would pass the cap."""


class SharingError(ReticentError):
    """A device may not share: the reader has not agreed, or the server's terms are not good enough."""


class ServerError(ReticentError):
    """The server cannot be reached, refused a request, or sent a file that cannot be trusted."""


class StateError(ReticentError):
    """A device's folder, or a server's folder or database, cannot be used."""


class MessageError(ReticentError, ValueError):
    """A message of one of the standard protocols is malformed, or fails its cryptographic check."""


class UnknownKeyError(MessageError):
    """A message was made for a key that is not in use, such as that of an earlier epoch."""


class ClusterError(ReticentError):
    """Spark did not start, or its job failed."""


@contextmanager
def needing(extra: str, command: str, also: str = "") -> Iterator[None]:
    """Around the imports that the base install lacks."""
    try:
        yield
    except ModuleNotFoundError as error:
        line = f"pip install 'reticent[{extra}]'"
        raise OptionError(f"{command} needs {error.name}. Install it with: {line}{also}") from error
