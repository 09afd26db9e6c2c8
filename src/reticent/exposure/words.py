"""The words in which people write how far something is disclosed. Each vocabulary gives a word its rank."""

import re
from unicodedata import normalize

BLANKS = ("na", "n/a", "#n/a", "nan", "null", "\\n", "-", "–", "?", "undisclosed", "not disclosed", "prefer not to say")
WITHHELD = ("hidden", "only me")  # among values; "private" may be a kind of school or employer
MAX_LEVEL = 10


def _ranked(*groups: str) -> dict[str, int]:
    return {word: rank for rank, group in enumerate(groups) for word in group.split("|")}


FLAGS = _ranked("0|no|n|false|f|off|not shared", "1|yes|y|true|t|on|x|✓|shared|shown|visible|disclosed")
NUMBERS = FLAGS | {"hidden": 0} | {str(level): level for level in range(MAX_LEVEL + 1)}

AUDIENCE_NAMES = ("nobody", "friends", "friends of friends", "everyone")
AUDIENCES = _ranked(
    "nobody|no one|noone|none|only me|onlyme|just me|me|self|private|hidden|secret",
    "friends|friend|friends only|only friends|all friends|my friends|close friends|specific friends|family|custom"
    "|followers|followers only|contacts|my contacts|connections|acquaintances|semi private|restricted|protected",
    "friends of friends|friend of friend|friends of friend|friendsoffriends|fof|foaf|network|networks"
    "|friends and networks|members|registered users|semi public",
    "everyone|everybody|anyone|anybody|all|all users|public|world",
)
SURELY_AUDIENCES = {"friends", "friends only", "friends of friends", "only me", "everyone"}

_STRENGTHS = _ranked(
    "not at all ",
    "not |not very |not too ",
    "slightly |a little ",
    "somewhat |fairly |moderately ",
    "",
    "very |strongly ",
) | {"extremely ": 6, "completely ": 6}
_FEELINGS = ("agree", "concerned", "worried", "likely", "willing", "comfortable", "satisfied", "important")
# A survey's answers: only their order counts, and the lowest that is given is level 0.
ANSWERS = (
    {f"{how}{feeling}": rank + 1 for how, rank in _STRENGTHS.items() for feeling in _FEELINGS}
    | {
        f"{how}{no}{feeling}": -rank
        for how, rank in _STRENGTHS.items()
        for feeling in _FEELINGS
        for no in ("dis", "un")
    }
    | _ranked("neutral|undecided|neither agree nor disagree")
    | _ranked("never", "rarely|seldom", "sometimes", "often|usually", "always")
    | _ranked("very low", "low", "medium", "high", "very high")
)


def spelled(cell: str) -> str:
    """`Only_Me` is `only me`, and `1.0` is `1`."""
    text = normalize("NFKC", cell).casefold().strip().rstrip(".")
    if re.fullmatch(r"(0|[1-9]\d*)([.,]\d+)?(e[+-]?\d+)?", text):
        return f"{float(text.replace(',', '.')):.15g}"
    return re.sub(r"(?<=\w)[\s_-]+(?=\w)", " ", text)


def is_level(cell: str) -> bool:
    return any(spelled(cell) in vocabulary for vocabulary in (NUMBERS, AUDIENCES, ANSWERS))
