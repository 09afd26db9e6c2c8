"""Generated sites and readers' lives, to be played out by Python's device and by the browser's."""

import random
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache

import msgspec
import numpy as np
import polars as pl
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

import reticent
from reticent.data.details import Details
from reticent.data.sample import generate_sample
from reticent.models import file
from reticent.models.cells import Cells
from reticent.models.features import Embeddings
from reticent.models.follows import Follows
from reticent.privacy.accounting import Guarantee
from reticent.wire import hpke
from reticent.wire.epoch_settings import EpochSettings, Split, second
from reticent.wire.publication import Epoch, Manifest, Signer, public_key, sign

START, HOUR, DAY = 1_800_000_000, 3600, 86_400
EPOCHS = 24
KEY = Ed25519PrivateKey.from_private_bytes(bytes(32))
TOPICS = {"politics": ["Money > Housing", "/history/"], "religion": ["STRASSE"]}

_ODD_IDS = ["__proto__", "constructor", "007", "C#", 'a"b\\c', "é", "\uff21", "😀", "two words"]


@cache
def sites():
    """Without noise, so that every run has the same cases, and then marked as private, so that devices take them."""
    log, catalog = generate_sample(6000, items=180)
    odd = dict(zip(range(1, 10), _ODD_IDS, strict=True))
    log, catalog = (
        table.with_columns(pl.col("item").cast(pl.String).replace(list(map(str, odd)), _ODD_IDS))
        for table in (log, catalog)
    )
    learned = log.filter(pl.col("item").is_in(catalog["item"].to_list()[:140]))

    def built(source, **options):
        contents = reticent.build(source, no_privacy=True, quiet=True, **options).contents
        return replace(contents, guarantee=Guarantee(1, 1e-6))

    draw, words = np.random.default_rng(0), built(learned, catalog=catalog)
    size = len(words.items)
    followed = draw.choice(size, 60, replace=False).astype(np.uint32)
    follows = Follows(followed, draw.integers(-8, 40, (60, 60)).astype(np.int8))
    news = replace(words, details=_details(words, draw), half_life=30 * HOUR, follows=follows)
    addressed = log.with_columns(item="https://example.org/health/" + pl.col("item").str.encode("hex"))
    addressed = addressed.with_columns(pl.col("item").str.replace(r"health/(3[1-4])", "sport/$1"))
    return {
        "words": words,
        "links": replace(words, features=None),
        "embeddings": replace(words, features=Embeddings.of(draw.normal(size=(size, 24)).astype(np.float32))),
        "news": news,
        "follows": replace(news, features=None, half_life=None),
        "ageless follows": replace(news, half_life=None),
        "content": replace(built(None, catalog=catalog, model="content"), details=news.details),
        "catalogue alone": built(None, catalog=catalog),
        "no catalogue": built(addressed),
    }


def _details(model, draw):
    def address(place, names):
        section = names[0].lower()
        return [
            f"/{section}/story-{place}/",
            f"https://www.example.org/{section}/caf%C3%A9-{place}",
            f"/?p={place}",
            "",
        ][place % 4]

    def sometimes(values, share):
        return [value if draw.random() < share else None for value in values.tolist()]

    size = len(model.items)
    return Details(
        addresses=[address(place, names) for place, names in enumerate(model.categories)],
        aliases=[(f"old-{place}",) * (place % 5 == 0) for place in range(size)],
        tags=[
            [("Straße",), ("Sex & Love",), ("Local", "News/Elections"), (), (), (), ()][place % 7]
            for place in range(size)
        ],
        published=sometimes(START - draw.integers(0, 9 * DAY, size), 0.9),
        expires=sometimes(START + draw.integers(0, 20 * DAY, size), 0.3),
        stock=sometimes(draw.integers(0, 6, size), 0.3),
    )


SHARE_KEY = bytes(range(32))
SPLIT = {"split pairs": "words", "split steps": "news"}


@cache
def published(site, epoch):
    model = sites()[SPLIT.get(site, site)]
    terms = Epoch(epoch, datetime.fromtimestamp(START + epoch, UTC), 1, 1e-6, not model.from_catalog)
    manifest = Manifest(START + epoch, [Signer(public_key(KEY))], terms, TOPICS, [0.05, 0.1, 0.45, 0.3, 0.1])
    if site in SPLIT:
        named, rarities = tuple(model.items[::2]), tuple(range(1, 200, 5))[: 10 + epoch]
        cells = Cells(3 + 5 * epoch, 1.5, named, rarities, site == "split steps", 7 * (epoch % 3), (3, 2**21, 77_777))
        settings = EpochSettings(terms, split=Split(cells, hpke.public_key_of(SHARE_KEY).hex(), 0)).encode()
        seconding = second(settings, hpke.public_key_of(SHARE_KEY), KEY)
        manifest = msgspec.structs.replace(manifest, channel="split", settings=settings, second=seconding)
    return sign(manifest, file.encode(model), KEY)


def life(site, seed):
    """Steps as [name, *arguments]. Besides the device's calls there are `wait`, `close`, `next` and `look`."""
    draw, model = random.Random(f"{site} {seed}"), sites()[SPLIT.get(site, site)]
    favourites = draw.sample(range(40 if site in SPLIT else len(model.items)), draw.choice([3, 8, 25]))

    def item():
        if draw.random() < 0.06:
            return draw.choice(["unlisted", "/search?q=secret", "https://a:b@example.org/x;s=1#y", "/%E0%80/a"])
        place = draw.choice(favourites)
        address = model.details.addresses[place] if model.details.addresses else ""
        address = address or (model.items[place] if not model.from_catalog else "")
        aliases = model.details.aliases[place] if model.details.aliases else ()
        return draw.choice([model.items[place], *aliases, *(_spellings(address) if address else ())])

    def read():
        measures = {
            "seconds": draw.choice([0, 3, 40.5, 200, 900]),
            "size": draw.randint(1, 9000),
            "links": draw.choice([0.25, 1]),
        }
        return ["record", item(), {name: value for name, value in measures.items() if draw.random() < 0.6}]

    def look():
        request = {
            "page": draw.choice([2, 3]),
            "deny": draw.sample(model.items, 30),
            "allow": draw.sample(model.items, 90),
            "reading": item(),
            **({"categories": ["food", "SPACE", "Music"]} if model.categories else {}),
        }
        return [
            "look",
            draw.choice([1, 6, 20]),
            {name: value for name, value in request.items() if draw.random() < 0.2},
        ]

    def policy():
        return draw.choice(
            [
                {
                    "substitute": draw.choice(
                        ["positive", "negative", "neutral", "uniform", "bell-curve", "distribution"]
                    ),
                    "rate": 0.7,
                },
                {"substitute": "bell-curve", "rate": 0.2, "extreme_rate": 1},
                {"noise": draw.choice([0.4, 2])},
                {"decoys": draw.choice([0, 6, 500]), "keep": 0.8},
                {"withheld_topics": draw.sample(["politics", "sex", "religion", "health"], 2)},
                {"withheld_categories": draw.sample(["Food", "gardn", "election", "/travel/", "news > elections"], 2)},
                {"withheld_items": [item(), item()]},
                {"share_order": draw.random() < 0.5},
                {"cap": draw.choice([1, 2]), "min_reads": 2},
                {"keep_days": draw.choice([0.1, 2])},
                {"max_epsilon": draw.choice([0.5, 1, 1])},
            ]
        )

    kinds = {
        read: 14,
        look: 4,
        lambda: ["wait", draw.choice([1, 60, 1700, 2000, 13 * HOUR, 3 * DAY, 16 * DAY])]: 7,
        lambda: ["favourite", item(), draw.random() < 0.8]: 1.5,
        lambda: ["rate", item(), draw.choice([1, 1.5, 2.5, 3, 4.5, 5, None])]: 2,
        lambda: ["dislike", item()]: 0.5,
        lambda: ["forget", item()]: 1,
        lambda: ["pause", draw.random() < 0.3]: 0.5,
        lambda: ["setVariety", draw.choice([0, 0.3, 0.9])]: 0.5,
        lambda: ["setPolicy", policy()]: 2.5,
        lambda: ["send"]: 4,
        lambda: ["sendWhenReady"]: 2,
        lambda: ["withdraw"]: 0.7,
        lambda: ["close"]: 1.5,
        lambda: ["next", draw.choice(["late", "lost"])]: 1.5,
        lambda: ["erase"]: 0.2,
    }
    steps = [kind() for kind in draw.choices(list(kinds), list(kinds.values()), k=draw.randint(5, 45))]
    return [*steps, look()]


def _spellings(address):
    origin, _, path = address.rpartition("example.org")
    more = "&" if "?" in path else "?"
    return [
        address,
        f"http://example.org:80{path}{more}utm_source=x#top",
        f"https://other.example{path}",
        path.replace("%C3%A9", "e\u0301").rstrip("/") or "/",
        f"{origin and 'example.org'}/a/..{path}",
    ]
