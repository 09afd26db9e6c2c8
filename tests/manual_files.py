"""A small file under each name that the manual's commands read."""

import numpy as np
import polars as pl
from PIL import Image

import reticent
from feeds import entry, rss
from rated import with_ratings
from reticent.data.sample import generate_people, generate_sample

READERS = 60


def write_files(folder):
    for name, table in _tables().items():
        table.write_csv(folder / f"{name}.csv")
    (folder / "latest.rss").write_text(rss(entry("/rye", "Rye bread"), entry("/ferries", "Island ferries")))
    (folder / "public").mkdir()
    Image.new("RGB", (64, 32), "teal").save(folder / "public" / "picture.png")
    files = {"catalog": folder / "articles.csv", "output": folder / "site.model", "ledger": folder / "first.ledger"}
    reticent.build(folder / "ratings.csv", rating_scale=(1, 5), quiet=True, **files)


def _tables():
    rng, (log, catalog) = np.random.default_rng(0), generate_sample(READERS, items=36)
    log = log.with_columns(time=pl.col("time").min() + (pl.col("time") - pl.col("time").min()) // 12)  # a short replay
    ids = pl.format("u{}", "user").alias("user"), pl.format("a{}", "item").alias("item")
    clicks, ratings = log.with_columns(ids), with_ratings(log).with_columns(ids)
    articles = catalog.with_columns(ids[1], image=pl.lit("/picture.png"), url=pl.format("/wellness/{}", "item"))
    articles = pl.concat([articles, articles.head(1).with_columns(item=pl.lit("a203"), category=pl.lit("Elections"))])
    people = generate_people(READERS).with_columns(ids[0], illness=rng.choice(list("ABCDEF"), READERS))
    patients = people.with_columns(
        pl.date(2025 - pl.col("age"), 5, 17).alias("birth date"), postcode="zip", diagnosis="illness"
    ).rename({"user": "patient"})
    links = pl.DataFrame({"user": people["user"].gather(rng.integers(READERS, size=200))})
    links = links.with_columns(friend=pl.col("user").shuffle(0))
    shown = {name: rng.integers(2, size=READERS) for name in ("phone", "photos", "school")}
    profiles = people.select("user").with_columns(**shown)
    return {
        "clicks": clicks,
        "ratings": ratings,
        "wanted": ratings.select("user", "item").head(5),
        "articles": articles,
        "items": articles.head(3),
        "baskets": clicks.select(customer="user", item="item"),
        "checked": people.select("user", label=pl.int_range(pl.len()) < 4).head(8),
        "users": people.rename({"sex": "gender"}),
        "patients": patients,
        "may": patients,
        "voters": patients.select("birth date", "postcode", name="patient"),
        "trust": links,
        "friends": links,
        "friendships": links.rename({"friend": "item"}),
        "profiles": profiles,
        "network-a": profiles,
        "network-b": profiles.head(20),
    }
