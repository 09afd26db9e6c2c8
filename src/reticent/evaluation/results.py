"""What an evaluation asks and what it finds."""

from dataclasses import asdict, dataclass
from numbers import Integral
from typing import Any, NamedTuple

from reticent.errors import OptionError
from reticent.files import FilePath, replacing

MAX_LIST_LENGTH = 1000
NOT_PRIVATE = "Not private: these are exact figures about the log. Keep them to those who may see the log itself."

_MAX_FOLDS = 100
_SPLITS = {
    "readers": "who were left out of training, with a fifth of their likes hidden",
    "rows": "and the likes among their rows that were left out of training",
    "time": "and what they liked in the last fifth of the log, which was left out of training",
}


@dataclass(frozen=True, kw_only=True)
class Protocol:
    split: str
    n: int
    draws: int
    seed: int
    period_seconds: float | None = None
    """For a replay, as are the next two."""
    periods: tuple[int, int] | None = None
    """The first and the last that are scored."""
    sharers: int | None = None
    folds: int | None = None

    def __post_init__(self) -> None:
        if self.period_seconds:
            self._check_replay()
        elif self.periods is not None or self.sharers is not None:
            raise OptionError("--periods and --sharers go only with --replay.")
        elif self.split not in _SPLITS:
            raise OptionError(f"--split must be readers, rows or time, not {self.split!r}.")
        if not all(isinstance(number, Integral) for number in (self.n, self.draws, self.seed)):
            raise OptionError("-n, --draws and --seed must be whole numbers.")
        if self.folds is not None and self.split not in ("readers", "rows"):
            raise OptionError("--folds goes only with a split by readers or rows.")
        if self.folds is not None and not (isinstance(self.folds, Integral) and 2 <= self.folds <= _MAX_FOLDS):
            raise OptionError(f"--folds must be a whole number from 2 to {_MAX_FOLDS}.")
        if not 1 <= self.n <= MAX_LIST_LENGTH:
            raise OptionError(f"-n must be from 1 to {MAX_LIST_LENGTH:,}.")
        if self.draws < 1 or self.seed < 0:
            raise OptionError("--draws must be at least 1, and --seed at least 0.")

    def _check_replay(self) -> None:
        if self.split != "replay":
            raise OptionError("--split cannot go with --replay.")
        ends = (0, 0) if self.periods is None else self.periods
        is_pair = isinstance(ends, tuple | list) and len(ends) == 2 and all(isinstance(end, Integral) for end in ends)
        if not (is_pair and 0 <= ends[0] <= ends[1]):
            raise OptionError("--periods takes the first and the last period to score, counted from 0.")
        if self.sharers is not None and not (isinstance(self.sharers, Integral) and self.sharers > 0):
            raise OptionError("--sharers must be a whole number of at least 1.")


class Estimate(NamedTuple):
    """A figure and its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Result:
    model: str
    epsilon: float | None
    """`None` without privacy."""
    metrics: dict[str, Estimate]
    """Without those that do not apply to the model."""
    obfuscation: str | None = None
    rate: float | None = None

    @property
    def epsilon_label(self) -> str:
        return "no privacy" if self.epsilon is None else f"{self.epsilon:g}"


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    results: list[Result]
    protocol: Protocol
    delta: float | None
    training_readers: int
    test_readers: int
    items: int
    test_reads: int | None = None
    """In a replay."""

    @property
    def metrics(self) -> list[str]:
        """Those that any of the results has."""
        return list(
            dict.fromkeys(
                name for result in sorted(self.results, key=lambda row: -len(row.metrics)) for name in result.metrics
            )
        )

    @property
    def has_obfuscation(self) -> bool:
        return any(result.obfuscation for result in self.results)

    @property
    def method(self) -> str:
        noise = (
            f" Private figures are at δ = {self.delta:g}; draws of noise: {self.protocol.draws}." if self.delta else ""
        )
        noise += f" Figures are means over {self.protocol.folds} folds." if self.protocol.folds else ""
        if self.protocol.periods and self.protocol.period_seconds:
            (first, last), sharers = self.protocol.periods, self.protocol.sharers
            who = (
                f"About {sharers:,} readers a day share, under the device's and the server's defaults."
                if sharers
                else "Every reader shares in every period, and ε is for each of those contributions."
            )
            return (
                f"Lists of {self.protocol.n} from {self.items:,} items, in periods {first} to {last} of "
                f"{self.protocol.period_seconds / 3600:.3g} h. Tested on {self.test_reads:,} reads that came within 30 "
                f"minutes of their reader's last. {who}{noise}"
            )
        return (
            f"Lists of {self.protocol.n} from {self.items:,} items, learned from {self.training_readers:,} readers. "
            f"Tested on {self.test_readers:,} readers {_SPLITS[self.protocol.split]}.{noise}"
        )

    def to_dict(self) -> dict[str, Any]:
        """What `reticent evaluate --json` prints."""
        rows = [
            {
                "model": result.model,
                "epsilon": result.epsilon,
                **({"obfuscation": result.obfuscation, "rate": result.rate} if self.has_obfuscation else {}),
                **dict.fromkeys(self.metrics),
                **{name: estimate.value for name, estimate in result.metrics.items()},
                "intervals": {name: [estimate.low, estimate.high] for name, estimate in result.metrics.items()},
            }
            for result in self.results
        ]
        sizes = {
            name: getattr(self, name) for name in ("delta", "training_readers", "test_readers", "test_reads", "items")
        }
        return {"private": False, **asdict(self.protocol), **sizes, "results": rows}

    def save_report(self, path: FilePath) -> None:
        """Write one HTML file that needs nothing else."""
        from reticent.evaluation.report import render

        with replacing(path) as out:
            out.write(render(self).encode())
