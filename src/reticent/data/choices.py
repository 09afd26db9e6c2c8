"""The names of options and of their choices. The command line imports this at start-up, so it stays light."""

from collections.abc import Collection, Mapping

from reticent.data.names import plain
from reticent.errors import OptionError


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def one_of[Choice: str](
    choices: Collection[Choice], given: object, option: str, aliases: Mapping[str, str] | None = None
) -> Choice:
    """In any letter case, with any punctuation. `aliases` leads from other names to choices."""
    wanted = plain(str(given))
    wanted = plain((aliases or {}).get(wanted, wanted))
    if chosen := next((choice for choice in choices if plain(choice) == wanted), None):
        return chosen
    raise OptionError(f"{option} must be one of {', '.join(choices)}.")
