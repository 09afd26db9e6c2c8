"""The keywords of `anonymize` and `check`, other than the demands."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from numbers import Integral
from typing import Any, get_args

from reticent.anonymity.demands import Demands, Distance, Method, require_share
from reticent.anonymity.hierarchies import Hierarchies
from reticent.data.choices import one_of
from reticent.data.table import Dialect
from reticent.errors import OptionError
from reticent.files import FilePath

type Names = str | int | Sequence[str | int]

_TAKEN_BY = {
    "suppress": ("local", "mondrian", "samarati", "top-down", "bottom-up"),
    "rounds": ("local",),
    "known": ("disassociation",),
}


@dataclass(frozen=True, kw_only=True)
class Options:
    """A column is given by its name, in any letter case, or its position from 1."""

    quasi: Names
    sensitive: Names = ()
    keep: Names = ()
    id: str | int | None = None
    """The person, for m-invariance and disassociation. It is never written to a release."""
    hierarchies: Hierarchies | None = None
    method: Method = "local"
    suppress: float | None = None
    """The greatest share of rows to leave out."""
    rounds: int | None = None
    """Of refining, in local recoding."""
    known: int | None = None
    """In disassociation, how many of a person's items someone may know."""
    distance: Distance | None = None
    weights: FilePath | Mapping[Any, Any] | None = None
    history: FilePath | None = None
    """For m-invariance: who was released beside which values."""
    separator: str | None = None
    header: bool | None = None
    encoding: str = "utf-8"
    time_format: str | None = None
    quiet: bool = False

    def names(self, role: str) -> list[str]:
        given = getattr(self, role)
        return [] if given is None else [str(name) for name in ([given] if isinstance(given, str | int) else given)]

    @property
    def dialect(self) -> Dialect:
        return Dialect(separator=self.separator, header=self.header, encoding=self.encoding, named=())


def understand(keywords: Mapping[str, Any]) -> tuple[Options, Demands]:
    of_options, of_demands = ({field.name for field in fields(kind)} for kind in (Options, Demands))
    if unknown := sorted(keywords.keys() - of_options - of_demands):
        raise OptionError(f"There is no option {unknown[0]}.")
    options = Options(**{name: keywords[name] for name in of_options & keywords.keys()})
    demands = Demands(**{name: keywords[name] for name in of_demands & keywords.keys()})

    distance = options.distance and one_of(get_args(Distance), options.distance, "--distance")
    options = replace(options, method=one_of(get_args(Method), options.method, "--method"), distance=distance)
    require_share("--suppress", options.suppress)
    for name, least in (("rounds", 0), ("known", 1)):
        if (value := getattr(options, name)) is not None and not (isinstance(value, Integral) and int(value) >= least):
            raise OptionError(f"--{name} must be a whole number, at least {least}.")
    for name, methods in _TAKEN_BY.items():
        if getattr(options, name) is not None and options.method not in methods:
            raise OptionError(f"--method {options.method} does not take --{name}.")
    if not options.names("quasi"):
        raise OptionError("--quasi must name at least one column.")
    if demands.on_values() and not options.names("sensitive"):
        raise OptionError(f"{demands.on_values()[0]} needs --sensitive, the column whose values it protects.")
    if (options.weights is None) != (demands.min_weight is None):
        raise OptionError("--weights and --min-weight need each other.")
    if len({demands.m is None, options.history is None}) > 1 or (demands.m and options.id is None):
        raise OptionError("m-invariance needs all of -m, --id and --history.")
    if options.id is not None and demands.m is None and options.method != "disassociation":
        raise OptionError("--id is for -m and for disassociation. Other columns are dropped unless --keep names them.")
    if (demands.m or options.method in ("anatomy", "slicing")) and len(options.names("sensitive")) != 1:
        raise OptionError(f"{'-m' if demands.m else options.method.capitalize()} needs exactly one --sensitive column.")
    return options, demands
