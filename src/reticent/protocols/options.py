"""The protocols and what each can be asked for. The command line imports this at start-up, so it stays light."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import TYPE_CHECKING, NamedTuple

from reticent.data.choices import flag, one_of
from reticent.errors import OptionError

if TYPE_CHECKING:
    from reticent.data.catalog import CatalogSource
    from reticent.files import FilePath


class Protocol(NamedTuple):
    module: str
    """Under `reticent.protocols`. It has `simulate(log, options) -> Report`."""
    options: tuple[str, ...] = ()
    """Those that it takes besides the common ones."""
    builds: bool = False
    """Whether it makes a model, and so is given the log unread: `simulate(source, options, reading keywords)`."""


_OF_A_BUILD = ("output", "catalog", "model", "epsilon", "delta", "no_privacy", "dataset", "cap", "ledger")
_WHOLE = (
    "readers",
    "items",
    "seed",
    "queries",
    "super_peers",
    "contacts",
    "rank",
    "rounds",
    "trustees",
    "quorum",
    "absent",
)
_REAL = ("threshold", "rate", "asked")


PROTOCOLS: Mapping[str, Protocol] = {
    "canny": Protocol("canny.simulation", (*_OF_A_BUILD, "trustees", "quorum", "absent", "rank", "rounds"), True),
    "shared-mf": Protocol("shared_mf", ("rank", "rounds")),
    "badsha": Protocol("badsha", ("queries",)),
    "erkin": Protocol("erkin", ("queries", "threshold")),
    "berkovsky": Protocol("berkovsky", ("queries", "obfuscate", "rate", "super_peers", "asked")),
    "lathia": Protocol("lathia", ("queries",)),
    "shokri": Protocol("shokri", ("contacts", "give")),
}


@dataclass(frozen=True, kw_only=True)
class Options:
    """Where one is `None`, the protocol has its own default."""

    readers: int | None = None
    items: int | None = None
    seed: int = 0
    """Chooses the readers and the hidden ratings. Never a key, a mask or noise."""
    processes: bool = False
    transcripts: bool = False
    """Whether to keep every message, and not only its size."""
    rating_scale: tuple[float, float] | None = None
    quiet: bool = False

    queries: int | None = None
    threshold: float | None = None
    obfuscate: str | None = None
    rate: float | None = None
    super_peers: int | None = None
    asked: float | None = None
    contacts: int | None = None
    give: str | None = None
    rank: int | None = None
    rounds: int | None = None
    trustees: int | None = None
    quorum: int | None = None
    absent: int | None = None

    # As in `reticent.build`.
    output: FilePath | None = None
    catalog: CatalogSource | None = None
    model: str | None = None
    epsilon: float | None = None
    delta: float | None = None
    no_privacy: bool = False
    dataset: str | None = None
    cap: float | None = None
    ledger: FilePath | None = None

    def __post_init__(self) -> None:
        for names, kind, words in ((_WHOLE, Integral, "a whole number"), (_REAL, Real, "a number")):
            for name in names:
                if not isinstance(getattr(self, name), kind | None):
                    raise OptionError(f"{flag(name)} must be {words}.")
        for name, least in {"readers": 2, "items": 2, "seed": 0, "queries": 1, "super_peers": 0, "contacts": 0}.items():
            if (value := getattr(self, name)) is not None and value < least:
                raise OptionError(f"{flag(name)} must be {least} or more.")
        for name, most in {"rank": 32, "rounds": 64}.items():
            if (value := getattr(self, name)) is not None and not 1 <= value <= most:
                raise OptionError(f"{flag(name)} must be from 1 to {most}.")
        for name in ("rate", "asked"):
            if (value := getattr(self, name)) is not None and not 0 <= value <= 1:
                raise OptionError(f"{flag(name)} is a share from 0 to 1, such as 0.3 for 30%.")


NAMES = tuple(field.name for field in fields(Options))


def protocol_named(given: str, options: Options) -> Protocol:
    """Refuses an option that would have no effect on it."""
    protocol = PROTOCOLS[one_of(PROTOCOLS, given, "The protocol")]
    for name in NAMES:
        takers = [title for title, other in PROTOCOLS.items() if name in other.options]
        if takers and name not in protocol.options and getattr(options, name) is not getattr(Options(), name):
            raise OptionError(f"{flag(name)} goes with {' or '.join(takers)}.")
    return protocol
