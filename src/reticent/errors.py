"""Everything Reticent raises on purpose. A message names the cause and never quotes a reader's id or history."""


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
    """The ledger cannot record a release, or the release would pass the operator's cap."""
