import json
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pytest

from reticent.data.catalog import read_catalog
from reticent.data.options import CatalogOptions
from reticent.errors import DataError

MARCH_5 = int(datetime(2024, 3, 5, tzinfo=UTC).timestamp())
SHOP = {
    "SKU": ["a", "b"],
    "Name": ["Boots", "Hat"],
    "Category": ["Shoes", None],
    "Description": ["<p>Warm &amp; <b>dry</b>.</p><script>x()</script><p>1 < 2</p>", None],
    "Keywords": ["winter, leather", None],
    "Brand": ["Acme", None],
    "Product URL": ["https://shop.example/boots?colour=red", "javascript:alert(1)"],
    "Image Link": ["//cdn.example/boots.jpg", "/hat.jpg"],
    "Language": ["en_GB", None],
    "Published At": ["2024-03-05", None],
    "Expiry Date": [None, "5 March 2024 01:00"],
    "Price": ["$1,299.00", "0"],
    "Stock": ["12", "0"],
}


@pytest.fixture
def column(save):
    """The details that come of one column in a CSV file."""

    def column(name, cells, **options):
        table = pl.DataFrame({"item": range(len(cells)), name: cells}).write_csv()
        return read_catalog(save(table), CatalogOptions(**options)).details

    return column


@pytest.mark.parametrize("form", ["csv", "ndjson", "parquet", "excel", "pandas"])
def test_every_column_is_found_by_its_name(form, tmp_path):
    source = tmp_path / "shop.xlsx"
    if form == "pandas":
        source = pd.DataFrame(SHOP)
    elif form == "excel":
        pd.DataFrame(SHOP).to_excel(source, index=False)
    else:
        getattr(pl.DataFrame(SHOP), f"write_{form}")(source)
    catalog = read_catalog(source)
    assert (catalog.categories, catalog.texts) == ([("Shoes",), ()], ["Warm & dry. 1 < 2", ""])
    assert vars(catalog.details) == {
        "tags": [("winter", "leather"), ()],
        "publishers": ["Acme", ""],
        "addresses": ["https://shop.example/boots?colour=red", ""],
        "pictures": ["https://cdn.example/boots.jpg", "/hat.jpg"],
        "languages": ["en-GB", ""],
        "published": [MARCH_5, None],
        "expires": [None, MARCH_5 + 3600],
        "prices": [1299, 0],
        "stock": [1, 0],
        "aliases": None,
    }


def test_a_column_can_be_named_or_switched_off(column):
    assert column("Lager", ["12", "0"], stock="lager").stock == [12, 0]
    assert column("price", ["12"], price="none").prices is None


@pytest.mark.parametrize(
    "name", ["cost", "cost_price", "wholesale price", "supplier", "notes", "source", "admin_url", "author_email"]
)
def test_what_may_be_confidential_is_not_guessed(name):
    catalog = read_catalog(pl.DataFrame({"item": [1, 2], name: ["12", "https://example.org/a"]}))
    assert (catalog.texts, *vars(catalog.details).values()) == (None,) * 11


@pytest.mark.parametrize(
    ("cells", "prices"),
    [
        (["$1,299.00", "19.99 USD", "US$ 5", ".99", "Free", "N/A"], [1299, 19.99, 5, 0.99, 0, None]),
        (["1.299,00 €", "12,5", "1\u202f299,95 zł", "1.299", "R$ 7,-"], [1299, 12.5, 1299.95, 1299, 7]),
        (["CHF 1'299.–", "Rs. 1,23,456", "１２００円"], [1299, 123_456, 1200]),
        (["1,299", "4.50"], [1299, 4.5]),
        (["1,299", "4,50"], [1.299, 4.5]),
        (["¥1,299", "¥800"], [1299, 800]),
        (["5", "10-20", "-3", "20%", "5k", "1.2.3", "on request", "#DIV/0!"], [5, *[None] * 7]),
        (["1.2995E+03", "5e0"], [1299.5, 5]),
    ],
)
def test_prices(column, cells, prices):
    assert column("price", cells).prices == prices


def test_a_price_with_two_readings_is_not_guessed(column):
    assert column("price", ["1,299", "5"]).prices is None
    with pytest.raises(DataError, match="--catalog-decimal"):
        column("price", ["1,299", "5"], price="price")
    assert column("price", ["1,299", "5"], decimal=".").prices == [1299, 5]
    assert read_catalog(pl.DataFrame({"item": [1], "price": [1.299]})).details.prices == [1.299]


def test_stock(column):
    gone = ["0", "0.0", "-2", "Out of stock", "SOLD_OUT", "no", "FALSE", "https://schema.org/OutOfStock", "0 left"]
    there = ["3", "1,200", "1\xa0200", "0.5", "10+", "Only 2 left", "in_stock", "yes", "preorder"]
    assert column("availability", [*gone, *there, None]).stock == [0] * len(gone) + [1] * len(there) + [None]
    assert column("sold_out", ["true", "0", "no", "sold out"]).stock == [0, 1, 1, 0]


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-03-05T01:00:00+01:00", "Tue, 05 Mar 2024 00:00:00 GMT", "05.03.2024", "20240305"),
        *(MARCH_5, MARCH_5 * 1000, float(MARCH_5), date(2024, 3, 5)),
        datetime(2024, 3, 5, 9, tzinfo=ZoneInfo("Asia/Tokyo")),
    ],
)
def test_times(cell):
    assert read_catalog(pl.DataFrame({"item": [1], "expires": [cell]})).details.expires == [MARCH_5]


def test_numbers_that_are_no_times_hide_nothing(column):
    assert column("expires", ["0", "never", "0000-00-00", "30", "2024-03-05"]).expires == [*[None] * 4, MARCH_5]
    assert column("published", ["1", "0"]).published is None
    assert column("published", ["2024"]).published == [datetime(2024, 1, 1, tzinfo=UTC).timestamp()]


def test_the_order_of_day_and_month_is_settled_or_asked_for(save, column):
    assert read_catalog(save("item,published,expires\na,28/02/2024,05/03/2024\n")).details.expires == [MARCH_5]
    assert column("expires", ["03/05/2024"], time_format="%m/%d/%Y").expires == [MARCH_5]
    assert column("expires", ["45356"], time_format="excel").expires == [MARCH_5]
    for cell in ("03/05/2024", "45356"):
        with pytest.raises(DataError, match="--catalog-time-format"):
            column("expires", [cell], expires="expires")


@pytest.mark.parametrize(
    "cell",
    [
        *("a b|c, d", '["a b", "c, d"]', "['a b', 'c, d']", '[{"name": "a b"}, {"Label": "c, d"}]', "a b; c, d; a b"),
        *(["a b", "c, d"], np.array(["a b", "c, d"]), [{"name": "a b"}, {"name": "c, d"}]),
    ],
)
def test_tags(cell, save):
    record = {"item": 1, "section": "x", "tags": cell}
    for source in (pd.DataFrame([record]), save(json.dumps(record, default=list))):
        assert read_catalog(source).details.tags == [("a b", "c, d")]


@pytest.mark.parametrize(
    "columns",
    [
        {"price": ["ask us"]},
        {"price": [{"amount": 1}]},
        {"description": [["a"]]},
        {"expires": ["03/05/2024"]},
        {"published": [True]},
        {"stock": ["AAPL"]},
        {"image": [b"\xff"]},
        {"author": ["desk@example.org"]},
        {"url": ["/a"], "page_url": ["/b"]},
    ],
)
def test_a_guess_that_cannot_be_read_is_left_out_with_a_note(columns):
    catalog = read_catalog(pl.DataFrame({"item": ["a"], "title": ["A"], **columns}))
    assert (catalog.ids, catalog.texts, *vars(catalog.details).values()) == (["a"], *[None] * 11)
    assert any(note.startswith("Left unread") for note in catalog.notes)


def test_a_line_break_in_a_title_before_cells_with_commas(save):
    catalog = read_catalog(save('item,title,category,text\n1,"One\ntwo",A,"Warm, dry"\n'))
    assert (catalog.titles, catalog.texts) == (["One\ntwo"], ["Warm, dry"])


def test_unreadable_cells_are_named(save):
    path = save("item,price\na,5\nb,soon\nc,later\n")
    assert read_catalog(path).notes[-1].endswith("line 3, line 4).")
    with pytest.raises(DataError, match=r"--catalog-price.*line 3"):
        read_catalog(path, CatalogOptions(price="price"))


def test_a_late_field_of_json_lines_still_hides_its_item(save):
    records = [{"item": number} for number in range(300)] + [{"item": "x", "in_stock": False}]
    assert read_catalog(save("\n".join(map(json.dumps, records)))).details.stock == [None] * 300 + [0]
