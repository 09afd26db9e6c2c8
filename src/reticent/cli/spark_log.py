"""Keep Spark's banners and traces off the terminal."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from reticent.errors import ClusterError

_STDERR = 2


@contextmanager
def spark_log_aside() -> Iterator[None]:
    """Java inherits a file as its standard error. Only its owner can read that, and it is kept only if Spark fails."""
    with (
        NamedTemporaryFile("a", prefix="reticent-spark-", suffix=".log", encoding="utf-8", delete=False) as log,
        os.fdopen(
            os.dup(_STDERR), "w", buffering=1, encoding=sys.stderr.encoding, errors="backslashreplace"
        ) as terminal,
        redirect_stderr(terminal),
    ):
        handler, is_kept = logging.StreamHandler(log), False
        logging.root.addHandler(handler)  # Py4J logs a trace on Ctrl-C
        os.dup2(log.fileno(), _STDERR)
        try:
            yield
        except ClusterError as error:
            is_kept = True
            raise ClusterError(f"{error} Spark's log: {log.name}") from None
        finally:
            os.dup2(terminal.fileno(), _STDERR)
            logging.root.removeHandler(handler)
            if not is_kept:
                with suppress(OSError):  # Windows holds it while Java runs
                    Path(log.name).unlink()
