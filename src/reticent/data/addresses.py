"""Web addresses: which are safe to link to, and which name the same page."""

import re
from contextlib import suppress
from urllib.parse import urljoin

import polars as pl

_WEB = r"(?i:https?)://[^/\\?#@\s\p{Cc}]+([/?#][^\p{Cc}]*)?"
_ON_THIS_SITE = r"/([^/\\\p{Cc}][^\p{Cc}]*)?"
_MAX_BYTES = 2048
_TRACKING = re.compile(
    r"(?i)((utm|mc|mtm|pk|at|ns|wt|hsa|itm|ga)[_.][\w.]+|\w*clid|[gw]braid|_ga|_gl|_r|_hs(enc|mi)|igshid|mkt_tok"
    r"|(cm?p|camp|int|[ino])cid|cmp|cmpid|smid|smtyp|ito|xtor|mbid|ref_src|referr?er|rss|feedtype|feedname)(=.*)?"
    r"|(ref|src|source|origin|from|via|mod|partner|emc)=.*(rss|feed|atom|newsletter|home|twitter|facebook).*"
    r"|tk\.\w+|"
)
_PARTS = re.compile(r"(?s)((?:[^:/?#]+://[^/?#]*)?)([^?#]*)\??([^#]*)#?(.*)")
_SAME_SITE = re.compile(r"^https?://(www\.)?|:(80|443)$")


def linkable(cells: pl.Series) -> pl.Series:
    """Null for all but http, https and paths from the root: a `javascript:` link would run on the reader's page."""
    cells = cells.str.strip_chars().str.replace("^//", "https://")
    is_safe = cells.str.contains(f"^({_WEB}|{_ON_THIS_SITE})$") & (cells.str.len_bytes() <= _MAX_BYTES)
    return cells.zip_with(is_safe.fill_null(False), cells.clear(len(cells)))


def resolved(base: str, address: str | None) -> str | None:
    """In full, if it then is a web address."""
    with suppress(ValueError):
        if address and (address := address.strip()):
            address = address if address.startswith(("https://", "http://")) else urljoin(base, address)
            return address if address.lower().startswith(("https://", "http://", "/")) else None
    return None


def canonical(address: str, *, keep_fragment: bool = False) -> str:
    """Without tracking parameters. The others stay, since `?p=12` may be all that names a page."""
    origin, path, query, fragment = _parts(address)
    query = "&".join(part for part in query.split("&") if not _TRACKING.fullmatch(part)) if query else ""
    names_a_page = fragment.startswith(("!", "/")) or (keep_fragment and not _TRACKING.fullmatch(fragment))
    return origin.lower() + (path or "/") + (query and f"?{query}") + (f"#{fragment}" if names_a_page else "")


def page_key(address: str) -> str | None:
    """The same for all spellings of one page. A site's front page has none, as it stands in for missing addresses."""
    origin, path, query, fragment = _parts(canonical(address, keep_fragment=True))
    rest = path.rstrip("/"), "&".join(sorted(query.split("&"))), fragment
    return "?".join((site_of(origin), *rest)) if any(rest) else None


def site_of(address: str) -> str:
    return _SAME_SITE.sub("", _parts(address)[0].lower())


def _parts(address: str) -> tuple[str, ...]:
    match = _PARTS.fullmatch(address)
    assert match  # every part may be empty
    return match.groups()
