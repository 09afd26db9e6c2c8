"""Faults that the server outlives, such as a full disk."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from reticent.errors import ReticentError
from reticent.progress import printable

log = logging.getLogger("reticent")


class Faults:
    def __init__(self) -> None:
        self.current: dict[str, str] = {}
        """What went wrong the last time that each task ran."""

    @contextmanager
    def watching(self, task: str) -> Iterator[None]:
        """Swallow an error, and log it unless it is the same as last time."""
        try:
            yield
        except Exception as error:
            if self.current.get(task) != (fault := described(error)):
                log.error("%s failed. %s", task, fault)
            self.current[task] = fault
        else:
            if self.current.pop(task, None):
                log.info("%s works again.", task)


def described(error: Exception) -> str:
    """An error that was not foreseen could quote a contribution, so only its kind and place are given."""
    if isinstance(error, ReticentError):
        return printable(str(error))
    if isinstance(error, OSError):
        return f"{error.strerror}."
    return f"{type(error).__name__} at:\n{''.join(traceback.format_tb(error.__traceback__))}"
