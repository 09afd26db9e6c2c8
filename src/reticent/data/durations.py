"""Lengths of time, as they are written in options."""

import re
from datetime import timedelta

from reticent.errors import OptionError

_UNITS = {"s|sec(ond)?s?": 1, "m|min(ute)?s?": 60, "h|h(ou)?rs?": 3600, "d|days?": 86_400, "w|weeks?": 7 * 86_400}


def duration(option: str, text: str) -> timedelta:
    """A capital M alone is refused, since it may be meant for months."""
    match = isinstance(text, str) and re.fullmatch(r"(\d{1,7}(?:\.\d+)?) *(?!M$)([A-Za-z]+)", text.strip())
    units = (seconds for names, seconds in _UNITS.items() if match and re.fullmatch(names, match[2].lower()))
    if not match or not (unit := next(units, None)) or float(match[1]) < 0.001:
        raise OptionError(f"{option} must be a length of time such as 90s, 15m, 24h or 7d, not {text!r}.")
    return timedelta(seconds=float(match[1]) * unit)
