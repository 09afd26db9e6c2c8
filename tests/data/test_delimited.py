import csv
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reticent.data import text
from reticent.errors import DataError, OptionError

CLEAN = "user,item,rating\nu1,a,4.5\nu2,b,0\nu1,c,2\n"
BODY = CLEAN.partition("\n")[2]

AS_PEOPLE_SAVE_IT = {
    "clean": CLEAN,
    **{f"separator {mark!r}": CLEAN.replace(",", mark) for mark in ("\t", ";", "|", "::", " ", "   ", ", ")},
    **{f"no header, {mark!r}": BODY.replace(",", mark) for mark in (",", "\t", "::", " ")},
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "empty rows": "\n\n" + CLEAN.replace("\n", "\n\n  \n,,\n"),
    "title": "Ratings, March\n\n" + CLEAN,
    "padded title": "User report,,\nDate,today,\n,,\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "decimal comma": CLEAN.replace(",", ";").replace(".", ","),
    "all quoted": '"' + CLEAN.strip().replace(",", '","').replace("\n", '"\n"') + '"',
    "header in words": "User ID,Article ID , RATING\n" + BODY,
    "separator after rows": "user,item,rating\n" + BODY.replace("\n", ",\n"),
    "separator after header": "user,item,rating,\n" + BODY,
    "joined exports": CLEAN.replace("u2", "user,item,rating\nu2"),
    "other order and an index": ",rating,item,user\n0,4.5,a,u1\n1,0,b,u2\n2,2,c,u1\n",
    "text over lines": 'user,item,rating,note\nu1,a,4.5,"one\nu9,z,5,two\n"\nu2,b,0,5" disk\nu1,c,2,"a ""b"""\n',
    "tabs and loose quotes": 'user\titem\trating\tnote\nu1\ta\t4.5\t"So" he said\nu2\tb\t0\t"open\nu1\tc\t2\t\n',
}


@pytest.mark.parametrize("content", AS_PEOPLE_SAVE_IT.values(), ids=AS_PEOPLE_SAVE_IT)
def test_a_table_reads_the_same_however_it_was_saved(read, pairs, content):
    log = read(content)
    assert pairs(log) == [("u1", "a"), ("u2", "b"), ("u1", "c")]
    assert log.ratings.tolist() == [4.5, 0, 2]
    assert len(log.notes) == 1


@pytest.mark.parametrize("row", ["u2,b", "u2,b,3,4", 'u2,"b,3', 'u2,"b"c,3', "u2,b,NaN", "u2,b,inf", "u2,b,x", "u2,,3"])
def test_a_bad_row_is_named_by_its_line_and_harms_no_other(read, pairs, row):
    log = read(f'\nTitle\nuser,item,rating\nu1,"a",1\n\n{row}\nu3,"c",2\nu4,d,3\n')
    assert pairs(log) == [("u1", "a"), ("u3", "c"), ("u4", "d")]
    assert log.ratings.tolist() == [1, 2, 3]
    assert "Skipped 1 row" in log.notes[-1]
    assert log.notes[-1].endswith("log.csv, line 6).")


def test_a_short_and_a_long_row_do_not_cancel(read, pairs):
    log = read("user,item\nu1,a\nu2\nu3,b,c\nu4,d\nu5,e\n")
    assert pairs(log) == [("u1", "a"), ("u4", "d"), ("u5", "e")]


def test_lines_and_ids_stay_true_across_blocks(read, pairs, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 100)
    rows = [f'{user},{user % 7},"two\nlines"' for user in range(100)]
    log = read("\n".join(["user,item,note", *rows, "cut", "007,x^2,", "7,07,"]))
    assert pairs(log) == [(str(user), str(user % 7)) for user in range(100)] + [("007", "x^2"), ("7", "07")]
    assert len(log.user_ids) == 101
    assert log.notes[-1].endswith("line 202).")


def test_a_first_cell_that_looks_like_compressed_data_is_text(read, pairs):
    assert pairs(read("user,item\nx^1,a\nu2,b\n")) == [("x^1", "a"), ("u2", "b")]
    assert pairs(read('user,item\nx^1,"a"\nu2,b\n')) == [("x^1", "a"), ("u2", "b")]


ids = st.text('ab07 ,;"|\t-.é語', min_size=1, max_size=5).filter(lambda cell: cell == cell.strip() and cell != "-")
# A second line with as many separators as a row is refused, as the work of stray quotes.
remarks = st.text('a,"\n\t', max_size=5).filter(lambda cell: sum(map(cell.partition("\n")[2].count, ",\t")) < 2)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(ids, ids, remarks), min_size=1), st.sampled_from(",;\t"))
def test_whatever_the_csv_module_writes_is_read_back(read, pairs, rows, separator):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows([("user", "item", "note"), *rows])
    assert pairs(read(out.getvalue())) == [row[:2] for row in rows]


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_another_encoding_is_asked_for_not_guessed(read, pairs, encoding):
    content = "user,item\nu1,café\n".encode(encoding)
    with pytest.raises(DataError, match="--encoding"):
        read(content)
    assert pairs(read(content, encoding=encoding)) == [("u1", "café")]


def test_unusable_options_are_named(read):
    with pytest.raises(OptionError, match="--encoding"):
        read(CLEAN, encoding="klingon")
    with pytest.raises(OptionError, match="separator"):
        read(CLEAN, separator='"')


def test_a_separator_can_be_given(read, pairs):
    assert pairs(read("u1§a,b\nu2§c,d\n", separator="§")) == [("u1", "a,b"), ("u2", "c,d")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("user,item\n", "only a header"),
        ("user,item\n" + "u,a\n" * 50 + "u,a,b\n" * 20, "Too many rows are malformed.*line 52"),
    ],
)
def test_a_file_with_too_little_in_it_is_refused(read, content, cause):
    with pytest.raises(DataError, match=cause):
        read(content)


def test_an_endless_line_is_refused(read):
    with pytest.raises(DataError, match="a line of more than"):
        read(b"a" * (17 << 20))


def test_stray_quotes_never_swallow_other_rows(read):
    with pytest.raises(DataError, match="opens on line 2 and closes on line 5"):
        read('user,item,note\nu1,a,"great\nu2,b,ok\nu3,c,ok\nu1,d,size 12"\n')
    assert len(read('user,item,note\nu1,a,"Good.\nShort, clear, true"\nu2,b,ok\n').items) == 2


def test_full_rows_above_a_supposed_header_are_mentioned(read):
    assert "passed over: 2" in read("u1,tea\nu2,pot\nreader,book\nu3,tea\n").notes[0]
