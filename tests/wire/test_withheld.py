import pytest

from reticent.data.details import Details
from reticent.wire.address import bare
from reticent.wire.sensitive import TOPICS, Withheld

MAP = {
    "politics": ["News > Government", "example.org/vote/", "/index.php/law", "/?section=7"],
    "religion": ["E\u0301glise", "/pri\u00e8re/"],
    "health": ["/wellness/", "Clinics/"],
}
WITHHELD = Withheld.of(TOPICS, MAP)


@pytest.mark.parametrize(
    ("label", "is_covered"),
    [
        ("News > Government > Senate", True),
        ("Home/ NEWS /government/Senate", True),
        ("News > Sport > Government", False),
        ("Government", False),
        ("\u00c9GLISE", True),
        ("Clinics", True),
        ("Health & Fitness", True),
        ("mental_health", True),
        ("Middlesex", False),
        ("", False),
    ],
)
def test_categories_and_tags_are_matched_alike(label, is_covered):
    assert WITHHELD.covers("1", ["Other", label]) == is_covered
    assert WITHHELD.covers("1", (), Details(tags=[("sex",), ("Other", label)]), 1) == is_covered


@pytest.mark.parametrize(
    ("address", "is_covered"),
    [
        ("example.org/wellness/c", True),
        ("//example.org/wellness/e", True),
        ("HTTPS://jo:pw@Example.org:8443/wellness;v=1/e", True),
        ("localhost:8000/sport/..//wellness/e", True),
        ("/prie%CC%80re/1", True),
        ("https://www.example.org/vote/1", True),
        ("/vote/1", True),
        ("https://example.net/vote/1", False),
        ("index.php/law/1", True),
        ("/?section=7&p=1", True),
        ("/health/z", True),
        ("/Politics", True),
        ("https://example.org/en/mental-health/z", True),
        ("https://health.example.org/z", True),
        ("/music/sex-pistols", False),
        ("/essex/z", False),
        ("/", False),
    ],
)
def test_ids_addresses_and_aliases_are_matched_alike(address, is_covered):
    assert WITHHELD.covers(address) == is_covered
    assert WITHHELD.covers("1", (), Details(addresses=["/health/", address]), 1) == is_covered
    assert WITHHELD.covers("1", (), Details(aliases=[("/health/",), ("2", address)]), 1) == is_covered


@pytest.mark.parametrize(
    ("item", "expected"),
    [
        ("HTTPS://example.org/X?token=1", "https://example.org/X"),
        ("example.org/s?q=hiv", "example.org/s"),
        ("search?hiv", "search"),
        ("?q=hiv", "/"),
        ("page#token=1", "page"),
        ("https://jo:p@w@example.org/y", "https://example.org/y"),
        ("jo:pw@example.org/y", "example.org/y"),
        ("/x;jsessionid=AB12/y#top", "/x/y"),
        ("x;jsessionid=AB12", "x"),
        *((item, item) for item in ("C#", "sku#12", "Why?", "a;b", "icon@2x.png", "/@writer/story", "AC/DC")),
    ],
)
def test_a_bare_id_has_no_search_session_or_login(item, expected):
    assert bare(item) == expected
