import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from reticent.data.catalog import read_catalog
from reticent.data.options import CatalogOptions
from reticent.errors import DataError


@pytest.mark.parametrize("header", ["", "item\n", "Article ID\n", "id\n"])
@pytest.mark.parametrize("ids", [["NA", "007", "7", "-12"], ["Blue shirt", "Red hat", "a,b"], ["5"]])
def test_one_column(save, header, ids):
    catalog = read_catalog(save(header + "\n".join(ids)))
    assert (catalog.ids, catalog.titles, catalog.categories) == (ids, None, None)


@pytest.mark.parametrize("kind", [list, tuple, iter, np.array, pd.Series, pl.Series, pa.array])
def test_the_ids_themselves(kind):
    assert read_catalog(kind([3, 1, 3])).ids == ["3", "1"]
    assert read_catalog(kind(["007", "item"])).ids == ["007", "item"]


@pytest.mark.parametrize(
    "content",
    [
        'Genres,Title,movieId\nA|B,"One, two",1\n,,2\nB,Again,1\n',
        "1::One, two::A|B\n2::::\n1::Again::A\n",
        "Our list\n\nid;name;category\n1;One, two;A | B\n;;\n2;;\n",
    ],
)
def test_titles_and_categories(save, content):
    catalog = read_catalog(save(content))
    assert (catalog.ids, catalog.titles, catalog.categories) == (["1", "2"], ["One, two", ""], [("A", "B"), ()])


@pytest.mark.parametrize(
    "content",
    [
        "id,title,category,keywords\na,Vote,News,x\nb,Goal,,\na,Vote,Elections,y\na,Vote,News,\n",
        "id,title,category,keywords\na,Vote,,x\na,Vote,News|Elections,y\nb,Goal,,\n",
        """id,title,category,keywords\na,Vote,"['News', 'Elections']",['x' 'y']\nb,Goal,[],[]\n""",
        "id,title,category,subcategory,keywords\na,Vote,News,Elections,x;y\nb,Goal,,,\n",
    ],
)
def test_no_shape_of_table_loses_a_category_or_tag(save, content):
    catalog = read_catalog(save(content))
    assert (catalog.categories, catalog.details.tags) == ([("News", "Elections"), ()], [("x", "y"), ()])


@pytest.mark.parametrize(
    "page",
    [
        "<html>\n<head><title>502 Bad Gateway</title></head>\n<body>Bad</body>\n</html>\n",
        "<h1>502 Bad Gateway</h1>\n<p>Back soon</p>\n",
        "<br />\n<b>Fatal error</b>: out of memory\n",
        "<Error><Code>AccessDenied</Code></Error>",
    ],
)
def test_an_error_page_is_not_a_catalogue(save, page):
    with pytest.raises(DataError, match=r"markup|not RSS"):
        read_catalog(save(page))


def test_categories_may_be_lists():
    assert read_catalog(pl.DataFrame({"item": [1], "tags": [["a", "b"]]})).categories == [("a", "b")]


def test_addresses_lose_their_query_as_in_the_log(save):
    assert read_catalog(save("url,title\n/a?utm=1,A\n/b#top,B\n")).ids == ["/a", "/b"]


def test_columns_can_be_named(save):
    path = save("nummer,titel,ressort\n1,Eins,Sport\n2,Zwei,Kultur\n")
    with pytest.raises(DataError, match="--catalog-item"):
        read_catalog(path)
    catalog = read_catalog(path, CatalogOptions(item="nummer", title="2", category="Ressort"))
    assert (catalog.ids, catalog.titles, catalog.categories[1]) == (["1", "2"], ["Eins", "Zwei"], ("Kultur",))


def test_a_row_with_no_id_is_named(save):
    catalog = read_catalog(save("item,title\n1,A\n,B\n3,C\n"))
    assert catalog.ids == ["1", "3"]
    assert catalog.notes[-1].endswith("line 3).")


def test_an_empty_catalogue_is_refused(save):
    for source in ([], save("item\n")):
        with pytest.raises(DataError, match="no rows"):
            read_catalog(source)


@pytest.mark.parametrize(("last", "ids"), [("Total,,7", ["a", "b"]), ("total,A total eclipse,7", ["a", "b", "total"])])
def test_a_row_of_totals_is_no_item(save, last, ids):
    assert read_catalog(save(f"item,title,price\na,One,3\nb,Two,4\n{last}\n")).ids == ids
