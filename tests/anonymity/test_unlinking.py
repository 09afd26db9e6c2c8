"""Anatomy, slicing, disassociation and m-invariance."""

from collections import Counter, defaultdict
from itertools import combinations

import numpy as np
import polars as pl
import pytest

from anonymity_cases import QUASI, classes, covered, faults, people, read_rows
from reticent import DataError, OptionError
from reticent.anonymity import anonymize, check

TABLE = people(300)


@pytest.mark.parametrize("k", [None, 10])
def test_anatomy_keeps_every_value_and_bounds_each_guess(k, tmp_path):
    release = anonymize(TABLE, quasi=QUASI, sensitive="illness", keep="name", k=k, l=4, method="anatomy")
    rows, counts = map(read_rows, release.save(tmp_path / "out.csv"))
    originals = TABLE.rows_by_key("name", named=True, unique=True)
    assert list(rows[0]) == ["group", "name", *QUASI]
    assert all(row[name] == originals[row["name"]][name] for row in rows for name in QUASI)
    rows = [row | {"illness": originals[row["name"]]["illness"]} for row in rows]
    assert not faults(rows, ["group"], "illness", {"k": k or 4, "alpha": 0.25})
    published = {(row["group"], row["illness"]): int(row["count"]) for row in counts}
    assert published == Counter((row["group"], row["illness"]) for row in rows)
    assert sum(published.values()) == 300


def test_anatomy_does_not_count_a_blank_as_a_value():
    table = TABLE.with_columns(pl.col("illness").replace({"flu": None, "shingles": "NA"}))
    counts = anonymize(table, quasi=QUASI, sensitive="illness", l=2, method="anatomy").companions["sensitive"]
    assert counts.group_by("group").agg(pl.col("illness").replace("NA", None).count())["illness"].min() >= 2


def test_anatomy_refuses_a_value_that_is_too_common():
    with pytest.raises(OptionError, match="share above"):
        anonymize(TABLE, quasi=QUASI, sensitive="illness", l=6, method="anatomy")


def test_slicing_keeps_associated_columns_together_and_parts_the_rest():
    table = TABLE.with_columns(county="in " + pl.col("town"))
    quasi = ["age", "town", "zip", "county"]
    sliced = anonymize(table, quasi=quasi, sensitive="illness", keep="name", k=8, l=3, method="slicing").table
    assert not faults(sliced.to_dicts(), ["group"], "illness", {"k": 8, "alpha": 1 / 3})
    for together in (["town", "county"], ["age", "zip"], ["illness"]):
        assert Counter(sliced.select(together).fill_null("").rows()) == Counter(table.select(together).rows())
    assert len(sliced.join(table, on=["name", "illness"])) < 150


@pytest.mark.parametrize("known", [1, 2, 3])
def test_disassociation_leaves_no_rare_combination(known):
    random = np.random.default_rng(0)
    sets = [{f"i{item}" for item in random.zipf(1.4, 6) % 60} for _ in range(150)]
    log = pl.DataFrame([(str(at), item) for at, own in enumerate(sets) for item in own], ["user", "item"], orient="row")
    options = {"quasi": "item", "k": 3, "known": known, "method": "disassociation"}
    table = anonymize(log, id="user", **options).table
    assert table.equals(anonymize(pl.DataFrame({"item": ["|".join(own) for own in sets]}), **options).table)

    records = defaultdict(list)
    for cluster, _, chunk, record, item in table.drop_nulls().rows():
        records[cluster, chunk, record].append(item)
    sizes = range(1, known + 1)
    found = Counter((*key[:2], c) for key, own in records.items() for n in sizes for c in combinations(sorted(own), n))
    assert min(found.values()) >= 3
    assert all(any(set(own) <= original for original in sets) for own in records.values())
    assert max(map(len, records.values())) > 1
    assert set(table["item"]) == set(log["item"])
    assert table.unique("cluster")["people"].sum() == 150


def test_a_basket_is_never_released_as_one_item():
    baskets = pl.DataFrame({"who": list("abcd"), "items": [f"milk|tea|pill {who}" for who in "abcd"]})
    options = {"quasi": "items", "k": 2, "method": "disassociation"}
    released = anonymize(baskets, id="who", **options).table["item"]
    assert set(released) == {"milk", "tea", "pill a", "pill b", "pill c", "pill d"}
    for person in ("who", None):
        with pytest.raises(DataError, match="Nobody has more than one item"):
            anonymize(baskets.with_columns(pl.col("items").str.replace_all(r"\|", ", ")), id=person, **options)
    with pytest.raises(DataError, match="needs an --id"):
        anonymize(baskets.with_columns(pl.col("who").replace("a", None)), id="who", **options)


def test_m_invariance_over_releases_with_people_leaving_and_joining(tmp_path):
    options = {"quasi": ["age", "zip"], "sensitive": "illness", "id": "name", "m": 3, "history": tmp_path / "history"}
    signatures, counterfeits = {}, []
    for table in (TABLE[:150], TABLE[20:250], TABLE[:240].filter(pl.col("illness") != "flu")):
        release = anonymize(table, keep="name", **options)
        rows, made_up = map(read_rows, release.save(tmp_path / "out.csv"))
        groups, originals = classes(rows, ["group"], "illness"), table.rows_by_key("name", named=True, unique=True)
        assert all(len(values) == len(set(values)) >= 3 for values in groups.values())
        real = [row for row in rows if row["name"]]
        assert sorted(row["name"] for row in real) == sorted(originals)
        for row in real:
            assert signatures.setdefault(row["name"], set(groups[row["group"],])) == set(groups[row["group"],])
            assert all(covered(row[name], [originals[row["name"]][name]]) for name in options["quasi"])
        counterfeits.append(sum(int(row["count"]) for row in made_up))
        assert counterfeits[-1] == len(rows) - len(real)
        assert check(tmp_path / "out.csv", **options | {"quasi": "group"}).holds
    assert counterfeits[0] == 0 < counterfeits[2]
    assert options["history"].stat().st_mode & 0o077 == 0

    unrelated = anonymize(TABLE, keep="name", **options | {"history": tmp_path / "other"}).table
    assert check(unrelated, **options | {"quasi": "group"}).holds is False
    with pytest.raises(DataError, match="changed to a value outside"):
        anonymize(TABLE.with_columns(pl.col("illness").reverse()), **options)
    with pytest.raises(DataError, match="cannot be read"):
        check(unrelated, **options | {"history": tmp_path / "lost"})
