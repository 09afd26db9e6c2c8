"""A made-up magazine and its readers, for the demo, tests and benchmarks."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reticent.data.sample_topics import HEADLINES, TOPICS
from reticent.errors import OptionError

_THEMES = [(topic, theme, text.split(", ")) for topic, themes in TOPICS.items() for theme, text in themes.items()]
_THEMES_PER_TOPIC = 3
_MAX_INTERESTS = 3

_START_MS = 1_704_067_200_000  # 1 January 2024
_DAY_MS = 86_400_000
_READERS_PER_BATCH = 100_000

# Of a reader's reads, this share is of a theme they follow, and this of its topic. The rest is the front page.
_IN_THEME, _IN_TOPIC = 0.7, 0.15


def generate_sample(readers: int, *, items: int = 720, seed: int = 0) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A log (user, item, time in Unix ms) of about ten rows a reader, and its catalogue (item, title, category).

    Ids are integers from 1. As in a real log, a reader may open an article twice.
    """
    if readers < 1 or items < len(_THEMES):
        raise OptionError(f"A sample needs at least 1 reader and {len(_THEMES)} items.")
    rng = np.random.default_rng(seed)
    # Item number i has theme i mod 36 and, in that theme, the popularity rank i div 36. Its id is drawn at
    # random, so that it gives neither away.
    ids = rng.permutation(items).astype(np.int32) + 1
    theme_shares = rng.permutation(_zipf(len(_THEMES), 0.5))
    batches = [
        _log(rng, first, min(_READERS_PER_BATCH, readers - first), ids, theme_shares)
        for first in range(0, readers, _READERS_PER_BATCH)
    ]
    return pl.concat(batches), _catalog(ids)


def generate_people(readers: int, *, seed: int = 0) -> pl.DataFrame:
    """The readers of a sample (user, age, sex, zip, income). Nothing here has to do with what they read."""
    rng = np.random.default_rng([seed, 1])
    return pl.DataFrame(
        {
            "user": np.arange(1, readers + 1),
            "age": rng.triangular(18, 35, 90, readers).astype(np.int64),
            "sex": rng.choice(["female", "male"], readers),
            "zip": rng.integers(10_000, 10_200, readers),
            "income": rng.choice(["low", "middle", "high"], readers, p=[0.3, 0.5, 0.2]),
        }
    )


def _zipf(size: int, exponent: float) -> NDArray[np.float64]:
    weights = np.arange(1.0, size + 1) ** -exponent
    weights /= weights.sum()
    return weights


def _log(
    rng: np.random.Generator, first: int, readers: int, ids: NDArray[np.int32], theme_shares: NDArray[np.float64]
) -> pl.DataFrame:
    lengths = np.ceil(rng.lognormal(1.9, 0.85, readers)).astype(np.int64)
    reader = np.repeat(np.arange(readers, dtype=np.int32), lengths)
    rows, themes = len(reader), len(_THEMES)

    interests = rng.choice(themes, (readers, _MAX_INTERESTS), p=theme_shares)
    held = rng.integers(1, _MAX_INTERESTS + 1, readers)
    theme = interests[reader, rng.integers(held[reader])]
    mood = rng.random(rows)
    in_topic, on_front_page = mood > _IN_THEME, mood > _IN_THEME + _IN_TOPIC
    theme[in_topic] += rng.integers(_THEMES_PER_TOPIC, size=in_topic.sum()) - theme[in_topic] % _THEMES_PER_TOPIC
    theme[on_front_page] = rng.choice(themes, on_front_page.sum(), p=theme_shares)

    # Zipf's law within the theme: a rank whose logarithm is uniform has a chance close to 1 / rank.
    in_theme = (len(ids) - theme + themes - 1) // themes
    rank = np.minimum(((in_theme / 2 + 1) ** rng.random(rows) * 2 - 2).astype(np.int64), in_theme - 1)

    # Each reader arrives on one of 30 days and reads on, with pauses of some hours.
    elapsed = np.cumsum(rng.exponential(_DAY_MS / 4, rows).astype(np.int64) + 1)
    arrival = _START_MS + rng.integers(30 * _DAY_MS, size=readers) - elapsed[np.cumsum(lengths) - lengths]
    return pl.DataFrame(
        {"user": reader + first + 1, "item": ids[rank * themes + theme], "time": arrival[reader] + elapsed}
    )


def _catalog(ids: NDArray[np.int32]) -> pl.DataFrame:
    rows = []
    for number, item in enumerate(ids.tolist()):
        rank, place = divmod(number, len(_THEMES))
        topic, theme, subjects = _THEMES[place]
        turn, subject = divmod(rank, len(subjects))
        part = turn // len(HEADLINES)
        title = HEADLINES[(turn + 5 * subject + place) % len(HEADLINES)].format(subjects[subject])
        rows.append((item, f"{title}, part {part + 1}" if part else title, f"{topic}|{theme}"))
    schema = {"item": pl.Int32, "title": pl.String, "category": pl.String}
    return pl.DataFrame(rows, schema=schema, orient="row").sort("item")
