import traceback

import numpy as np
import pandas as pd
import pytest

from reticent.data.likes import RatingScale, collect
from reticent.errors import DataError


@pytest.mark.parametrize(
    "header",
    [
        "sessionId,userId,movieId",
        "order_id,Customer ID,SKU",
        "user_name,user_id,click_article_id",
        "ip,visitorid,page_url",
        "user_agent,personId,contentId",
        "parent_item_id,reader,item",
    ],
)
def test_usual_names_are_found_and_the_privacy_unit_is_stated(read, pairs, header):
    log = read(f"{header}\nx1,u1,a\n")
    assert pairs(log) == [("u1", "a")]
    assert f"The privacy unit is the user: {header.split(',')[1]} (column 2)" in log.notes[0]


@pytest.mark.parametrize("name", ["order_id", "session", "BasketID", "ip", "client_ip", "user_session_id", "InvoiceNo"])
def test_what_is_not_a_person_is_used_only_when_asked_for(read, pairs, name):
    content = f"{name},item\nx1,a\n"
    with pytest.raises(DataError, match=r"--user.*never chosen unasked"):
        read(content)
    log = read(content, user=name.upper())
    assert pairs(log) == [("x1", "a")]
    assert "not a person" in log.notes[1]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("user_id,customer_id,item\n1,2,3\n", r"user_id \(column 1\) or customer_id \(column 2\)"),
        ("user,item_id,product_id\n1,2,3\n", "--item could be"),
        ("bestellung,artikel\n1,2\n3,4\n", "no user column"),
        ("192.0.2.1,/a\n192.0.2.2,/b\n", "network addresses"),
        ("501,1,10,4\n502,2,11,5\n", "not clear what column 3"),
    ],
)
def test_a_doubtful_choice_is_refused(read, content, cause):
    with pytest.raises(DataError, match=cause):
        read(content)


def test_columns_can_be_named_numbered_and_switched_off(read, pairs):
    content = "Export\nartikel,kunde,rating\na,1,5\nb,2,4\n"
    for options in ({"user": "Kunde", "item": "artikel"}, {"user": "2", "item": 1}):
        log = read(content, rating="none", **options)
        assert (pairs(log), log.ratings) == ([("1", "a"), ("2", "b")], None)
    with pytest.raises(DataError, match="--user 4 names no column"):
        read(content, user="4")
    with pytest.raises(DataError, match="two parts"):
        read(content, user="1", item="artikel")


@pytest.mark.parametrize("rest", ["4,881250949", "881250949,4", "4,1997-12-04 15:55:49"])
def test_with_no_header_columns_go_by_position(read, pairs, rest):
    log = read(f"196,242,{rest}\n")
    assert (pairs(log), log.ratings.tolist(), log.times.tolist()) == ([("196", "242")], [4], [881250949000])
    assert log.notes[0].startswith("No header")


def test_data_that_holds_a_column_name_is_not_a_header(read, pairs):
    assert pairs(read("u1,video,like\nu2,news,click\n")) == [("u1", "video"), ("u2", "news")]
    assert pairs(read("user,item\nann,a\n", header=False)) == [("user", "item"), ("ann", "a")]


def test_rows_with_no_user_are_dropped_and_counted(read, pairs):
    log = read("user,item\n,a\n-,b\n  ,c\nNA,d\n")
    assert (pairs(log), log.item_ids.to_list()) == ([("NA", "d")], ["d"])
    assert log.notes[-1].startswith("Dropped 3 rows with no user")


def test_query_strings_leave_addresses(read):
    log = read("user,url\nu1,/a?token=1\nu2,/a#top\nu3,https://example.org/b?x#y\n")
    assert (log.item_ids.to_list(), log.items.tolist()) == (["/a", "https://example.org/b"], [0, 0, 1])


def test_zero_is_a_rating_and_a_blank_is_none(read):
    for source in ("user,item,rating\n1,1,0\n1,2,\n", pd.DataFrame({"user": 1, "item": [1, 2], "rating": [0, np.nan]})):
        log = read(source)
        np.testing.assert_array_equal(log.ratings, [0, np.nan])
        assert log.notes[-1].startswith("Kept 1 row with a blank rating")


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("secret,secret-a\nu2,b2\n", {}),
        ("secret1,secret2\nu2,b\n", {"header": True}),
        ("secret1,secret2\nu2,b\n", {"header": True, "user": "1", "item": "2"}),
        ("secret1,secret2\nu2,b\n", {"header": True, "user": "who"}),
        ('user,item,rating\nsecret,"secret"x,1\nsecret,secret,secret\nu,a,1\nu,b,1\n', {}),
        ("user,item,event\nu,a,secret123\n", {}),
        ("user,item,time\nu,a,secret\n", {"need_time": True}),
        ('{"user":"secret","item":secret}\n{"user":"u","item":"a"}\n', {}),
        (b"user,item\nsecret\xff,a\n", {}),
        (pd.DataFrame({"secret": [1], "secret2": [2]}), {}),
    ],
)
def test_no_id_is_quoted_in_a_note_an_error_or_a_repr(read, source, options):
    try:
        log = read(source, **options)
        shown = repr(log) + " ".join(log.notes)
    except DataError as error:
        shown = "".join(traceback.format_exception(error))
    assert "secret" not in shown


@pytest.mark.parametrize("name", ["Rating (1-5)", "rating_score", "My Rating", "stars out of 5"])
def test_a_rating_is_found_under_a_longer_name(read, name):
    assert read(f"user,item,{name},average_rating\nu,a,1,4\n").ratings.tolist() == [1]


@pytest.mark.parametrize(
    ("early", "late", "option"),
    [
        ('{"user":1,"item":"a"}\n' * 300, '{"user":2,"item":"b","rating":1}\n', {"rating": "rating"}),
        ('{"user":1,"item":"a"}\n' * 300, '{"user":2,"item":"b","liked":false}\n', {"event": "liked"}),
        ("user,item,type\n" + "1,a,\n" * 300, "2,b,dislike\n" * 3000, {"event": "type"}),
    ],
    ids=["rating", "verdict", "type"],
)
def test_dislikes_that_begin_late_in_a_file_are_not_missed(read, early, late, option):
    with pytest.raises(DataError, match=f"--{next(iter(option))} none"):
        read(early + late)
    log = read(early + late, **option)
    assert collect(log, RatingScale(0, 5)).strengths[-1] == 0


@pytest.mark.parametrize(
    "header", ["visitor_id,email,item", "client_id,username,item", "Session Token,Headline Text,x"]
)
def test_a_browser_is_not_taken_for_the_person(read, header):
    with pytest.raises(DataError, match="--user"):
        read(f"{header}\nab,cd,ef\n")


def test_files_that_know_people_in_different_ways_are_refused(read, save):
    with pytest.raises(DataError, match="count as two"):
        read([save("user_id,item\n1,a\n", "web.csv"), save("email,item\nx@example.org,a\n", "mail.csv")])


@pytest.mark.parametrize("header", ["user,landing_page_url\n", ""])
def test_addresses_are_known_by_a_names_ending_or_by_their_look(read, header):
    assert read(f"{header}u1,/a?token=1\nu2,/b\n", item=2).item_ids.to_list() == ["/a", "/b"]
