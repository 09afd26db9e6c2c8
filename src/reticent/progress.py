"""Notes and progress for the operator, on standard error."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Text from a user's file must not steer the terminal."""
    return _CONTROL_CHARACTERS.sub(" ", text)


@dataclass(frozen=True)
class Reporter:
    quiet: bool = False

    def note(self, text: str) -> None:
        if not self.quiet:
            print(printable(text), file=sys.stderr)

    def notes(self, texts: Iterable[str]) -> None:
        for text in texts:
            self.note(text)

    @contextmanager
    def working(self, task: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
        """Show a bar on a terminal while the block runs. The function yielded advances it towards `total`."""
        if self.quiet or not sys.stderr.isatty():
            yield lambda _: None
            return
        from rich.console import Console
        from rich.progress import Progress, TimeElapsedColumn

        columns = (*Progress.get_default_columns()[:-1], TimeElapsedColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
            bar = progress.add_task(task, total=total)
            yield lambda steps: progress.advance(bar, steps)


SILENT = Reporter(quiet=True)
