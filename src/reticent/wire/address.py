"""An id read as a web address, however it is spelled. Withholding and the cleaning of ids must read it alike."""

import re
import unicodedata
from typing import NamedTuple
from urllib.parse import unquote

_PARTS = re.compile(
    r"""(?isx)
    (?:
        (?P<scheme> (?:[a-z][a-z0-9+.-]*+:)? // )
        | (?= (?:[^/?\#@\s]*+@)*+ (?:localhost | [\w-]++(?:\.[\w-]++)++) (?::\d+)? [/?] )  # example.org/page
    )
    (?:[^/?\#]*@)? (?P<host>[^/?\#]*)
    """
)
_REST = re.compile(r"(?s)([^?#]*)(.*)")
_MARKS = re.compile(r"/|\?\S|[#;][\w.-]++=")
_PARAMETERS = re.compile(r";[^/\s]+")
_NOT_OF_THE_SITE = re.compile(r"^www\.|\.?(:\d*)?$")


class Address(NamedTuple):
    """It has no login and no `;parameters`. Any part may be empty."""

    scheme: str
    host: str
    path: str
    tail: str
    """The query and the fragment, with their marks."""

    def __repr__(self) -> str:
        return "Address(...)"

    @classmethod
    def of(cls, text: str) -> Address:
        origin = _PARTS.match(text)
        rest = _REST.fullmatch(text, origin.end() if origin else 0)
        assert rest
        scheme, host = (origin["scheme"] or "", origin["host"]) if origin else ("", "")
        return cls(scheme.lower(), host.lower(), _PARAMETERS.sub("", rest[1]), rest[2])

    @property
    def site(self) -> str:
        return _NOT_OF_THE_SITE.sub("", self.host)

    @property
    def segments(self) -> tuple[str, ...]:
        """Decoded, with dots resolved."""
        kept: list[str] = []
        for segment in decoded(self.path).split("/"):
            if segment == "..":
                del kept[-1:]
            elif segment not in ("", "."):
                kept.append(segment)
        return tuple(kept)


def is_address(item: str) -> bool:
    """Ids such as "C#" and "Why?" are not."""
    return _MARKS.search(item) is not None


def bare(item: str) -> str:
    """Without the parts of an address that can hold a search, a session or a login."""
    if not is_address(item):
        return item
    address = Address.of(item)
    return address.scheme + address.host + address.path or "/"


def decoded(text: str) -> str:
    return unicodedata.normalize("NFC", unquote(text, errors="backslashreplace"))
