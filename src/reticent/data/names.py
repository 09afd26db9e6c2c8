"""The usual names of columns. Each role has patterns from the surest to the least sure."""

import re
from collections.abc import Mapping, Sequence

_ID = "(id|ids|key|uuid|guid|no|nr|num|number|code|hash|idx)"
_PERSON = "(user|customer|cust|reader|person|visitor|member|account|subscriber|reviewer|viewer|listener|shopper|buyer)"
_MASKED = "(hashed|anon|anonymous|anonymi[sz]ed|unique|external|app|site|full|click)?"
_THING = "(item|article|product|movie|film|book|story|news|post|video|track|song|doc|document|joke|game|recipe|episode)"
_ADDRESS = "(page|request|article|item|product|canonical|csuri)?(url|uri|path|link|href|permalink|location|stem)|page"
_THINGS = f"{_THING}|sku|asin|isbn|stockcode|iid"
_REACTION = "(is|has|was|did)?({})"
_WHEN = "((at|on|date|time|datetime|timestamp)(ts|utc)?)"

Patterns = Sequence[str]

LOG: Mapping[str, Patterns] = {
    "user": (f"{_MASKED}{_PERSON}(pseudo|unique)?{_ID}?|uid|(client|profile){_ID}", f"{_PERSON}(name|email)|email"),
    "item": (
        f"({_THING}|content|page|sku|business|artist){_ID}",
        _THINGS,
        f".+({_THING}|content){_ID}",
        f"(?!location$)({_ADDRESS})|slug",
        f"{_THING}(name|title)|title|content|artist",
    ),
    "rating": (
        f"({_THING}|user|review|star|my|your|customer)?(ratings?|stars)(value|score|given)?(\\d+(to\\d+)?|outof\\d+)?",
        "(review)?score|rate|overall|vote",
    ),
    "time": (
        "(event|click|view|unix|unixreview)?(timestamp|datetime|time|ts)(ms|utc)?",
        "(?!(publish|updat|releas|birth|signup|regist)).*(timestamp|datetime|date)(ms|utc)?"
        "|(created|occurred|viewed|clicked|rated|read)(at|on)|day",
    ),
    "event": (
        "(event|action|behaviou?r|interaction|activity|feedback|reaction)(type|name|kind)?|"
        + _REACTION.format("(dis)?liked?|click(ed)?|thumbs?(up|down)?"),
        _REACTION.format("purchased|bought|watched|viewed|read|recommended") + "|label",
    ),
}
CATALOG: Mapping[str, Patterns] = {
    "item": (LOG["item"][0], f"{_THINGS}|id", *LOG["item"][2:]),
    "title": (f"{_THING}?(title|headline)", f"{_THING}?name"),
    "category": (f"{_THING}?(category|categories|genres?)(name)?", "sections?|topics?|department", "tags?"),
}
# These are published, so a name that may be the site's own business (cost, supplier, notes, source) is not here.
DETAILS: Mapping[str, Patterns] = {
    "text": tuple(
        f"({_THING}|short|long|full)?{word}(html|text)?"
        for word in (
            "abstract",
            "description",
            "summary",
            "(overview|synopsis|plot)",
            "(teaser|excerpt)",
            "text",
            "body",
            "content",
        )
    ),
    "tags": (f"({_THING}|title|abstract|named)?(tags?|keywords?|entity|entities)",),
    "publisher": ("publisher(name)?", "(outlet|publication|newssource)(name)?|(source|site)name", "brand", "authors?"),
    "address": ("canonical(url|link)|permalink", f"({_THING}|page|web)?url", f"({_THING}|page|web)?(link|href)"),
    "picture": tuple(
        f"({_THING}|main|featured|cover)?{word}(url|link|src)?"
        for word in ("image", "(picture|photo|img)", "(thumbnail|thumb)", "(poster|cover)")
    ),
    "language": ("lang(uage)?(code)?", "locale"),
    "published": (
        f"(date|first)?published{_WHEN}?|(publish|publication|pub){_WHEN}",
        f"(posted|released){_WHEN}?|(post|release){_WHEN}|date",
        f"created{_WHEN}?",
    ),
    "expires": (f"(expires?|expiry|expiration){_WHEN}?", "(valid|available)(until|to|through|till)"),
    "price": (f"({_THING}|current)?price(usd|eur|gbp)?", "(sales?|selling)price", "(retail|list|regular|unit)price"),
    "stock": (
        "availability|stockstatus|(is)?instock",
        "(is)?(soldout|outofstock)",
        "stock(level|count|quantity|qty)?|(units|quantity|qty)(instock|available)",
        "(is)?available|inventory(count|quantity|qty)?",
    ),
}
SUBCATEGORY = "sub(category|categories|section|genres?)"
OPPOSITE_OF_STOCK = DETAILS["stock"][1]
MERCHANDISE = f"(product|movie|film|book|episode|game|track|song|variant|sku){_ID}?|asin|isbn|stockcode"

ADDRESS = f"{_ADDRESS}|request|.+(url|uri|href|permalink|pagepath)"
ADDRESS_STARTS = ("/", "http://", "https://")
QUERY_OR_FRAGMENT = r"(?s)[?#].*"
COOKIE = f"{_MASKED}(visitor|client)(pseudo|unique)?{_ID}?"
VERDICT = _REACTION.format("liked?|click(ed)?|thumbs?(up)?|purchased|bought|watched|viewed|read|recommended") + "|label"
OPPOSITE_VERDICT = _REACTION.format("disliked?|thumbs?down")
NOT_A_PERSON = (
    f"(user)?(order|session|basket|cart|transaction|invoice|visit|impression|device|cookie|receipt)({_ID}|token|ref)?"
    "|(client|remote|user|c)?(ip|addr|address|ipaddress|host)"
)

_KNOWN = re.compile("|".join([*(p for roles in (LOG, CATALOG) for ps in roles.values() for p in ps), NOT_A_PERSON]))


def plain(name: str) -> str:
    """`User ID`, `userId` and `user_id` are one name."""
    return re.sub(r"[\W_]", "", name).casefold()


def matches(pattern: str, name: str) -> bool:
    return len(name) <= 100 and re.fullmatch(pattern, plain(name)) is not None


def is_known(name: str) -> bool:
    """Whether this is a usual column name. Other text in a first row may be data, and is never shown."""
    return (
        re.fullmatch(r"[\w .#()-]*", name) is not None and not re.search(r"\d", name) and matches(_KNOWN.pattern, name)
    )
