import gzip
import io
import json
import subprocess
import sys
import zipfile
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from reticent.data import unpack
from reticent.data.interactions import read_interactions
from reticent.errors import DataError

IDS = ["007", "7", "a/b", "NA", "null", "-12", "+7", "7.0", "1e3", "記事", "12345678901234567890", "=1+1", "a?b#c"]
FRAME = pl.DataFrame({"user": IDS, "item": IDS[::-1]})
CSV = FRAME.write_csv().encode()


def zipped(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def workbook(*sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    book.save(out)
    return out.getvalue()


def parquet(frame):
    return frame.to_pandas().to_parquet()


SOURCES = {
    "csv": CSV,
    "gzip": gzip.compress(CSV),
    "zip": zipped({"__MACOSX/._log.csv": b"\0", "README.txt": b"Hello", "log.csv": CSV}),
    "gzip in zip": zipped({"log.csv.gz": gzip.compress(CSV)}),
    "parquet": parquet(FRAME),
    "parquet in gzip": gzip.compress(parquet(FRAME)),
    "json lines": "\n".join(json.dumps(row) for row in FRAME.to_dicts()),
    "xlsx": workbook([FRAME.columns, *FRAME.rows()]),
    "polars": FRAME,
    "lazy": FRAME.lazy(),
    "categorical": FRAME.cast(pl.Categorical),
    "pandas": FRAME.to_pandas(),
    "pandas objects": FRAME.to_pandas().astype(object),
    "pandas categories": FRAME.to_pandas().astype("category"),
    "pandas index": FRAME.to_pandas().set_index("user"),
    "pandas with no header": pd.DataFrame(FRAME.rows()),
    "arrow": FRAME.to_arrow(),
}


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
def test_ids_come_back_unchanged_from_every_format(read, pairs, source):
    log = read(source)
    assert pairs(log) == FRAME.rows()
    assert log.user_ids.to_list() == IDS
    assert log.users.dtype == log.items.dtype == np.int32


@pytest.mark.parametrize("odd", ["007", "+7", "-0", "-07", "00"])
def test_one_odd_number_among_integers_stays_as_written(read, odd):
    ids = [*map(str, range(-10, 200)), odd]
    assert read("user,item\n" + "".join(f"1,{item}\n" for item in ids)).item_ids.to_list() == ids


@pytest.mark.parametrize(
    "source",
    [
        pd.DataFrame({"user": [7, None, -3, 7], "item": [1, 2, 2**62, 5]}),
        pd.DataFrame({"user": pd.array([7, None, -3, 7], "Int64"), "item": [1, 2.0, 2**62, "5"]}),
        pa.table({"user": [7.0, float("nan"), -3.0, 7.0], "item": pa.array([1, 2, 2**62, 5], pa.uint64())}),
        f'{{"user":7,"item":1}}\n{{"item":2}}\n{{"user":-3,"item":{2**62}}}\n{{"item":"5","user":7.0}}',
        workbook([["user", "item"], [7, 1], [None, 2], [-3, str(2**62)], [7.0, "5"]]),
    ],
    ids=["pandas", "mixed", "arrow", "json", "xlsx"],
)
def test_numbers_mean_their_decimal_text(read, pairs, source):
    log = read(source)
    assert pairs(log) == [("7", "1"), ("-3", str(2**62)), ("7", "5")]
    assert log.item_ids.to_list() == ["1", str(2**62), "5"]
    assert "Dropped 1 row with no user" in log.notes[-1]


@pytest.mark.parametrize(
    "source",
    [
        pd.DataFrame({"user": [2**60, None], "item": [1, 2]}),
        pl.DataFrame({"user": pl.Series([2.0**25], dtype=pl.Float32), "item": [1]}),
        '{"user": 1.2345678901234567e19, "item": 1}',
        workbook([["user", "item"], [12345678901234567890, 1]]),
    ],
    ids=["pandas", "float32", "json", "xlsx"],
)
def test_ids_that_have_lost_digits_are_refused(read, source):
    with pytest.raises(DataError, match="lost their last digits"):
        read(source)


def test_a_warehouses_decimal_ids_are_integers(read, pairs):
    frame = pl.DataFrame({"user": [1, 1], "item": [7, 7]}).cast({"user": pl.Decimal(10, 0), "item": pl.Decimal(38, 9)})
    assert pairs(read(frame)) == [("1", "7")] * 2


def test_pandas_and_xlsx_need_no_pyarrow(save):
    script = """
import sys
sys.modules["pyarrow"] = None
import pandas as pd
from reticent.data.interactions import read_interactions
frame = pd.DataFrame({"user": pd.array([1, None], "Int64"), "item": pd.Categorical(["a", "b"])})
print(*(read_interactions(source).user_ids[0] for source in (frame, sys.argv[1])))
"""
    run = subprocess.run([sys.executable, "-c", script, save(SOURCES["xlsx"])], capture_output=True, text=True)
    assert run.stdout == "1 007\n", run.stderr


def test_a_broken_json_line_is_named(read, pairs):
    log = read('{"user":"u1","item":"a"}\n\n{"user":"u2","it\n{"user":"u3","item":12345678901234567890}\n')
    assert pairs(log) == [("u1", "a"), ("u3", "12345678901234567890")]
    assert log.notes[-1].endswith("line 3).")


def test_a_workbook_with_a_cover_and_a_title(read, pairs):
    when = datetime(2024, 1, 2, 3, 4, 5)
    rows = [[], ["Ratings"], ["user", "item", "rating", "time"], ["u1", "a", 4.5, when], [], ["u2", "b", "x", when]]
    log = read(workbook([["About", "this export"]], rows))
    assert (pairs(log), log.ratings.tolist(), log.times.tolist()) == ([("u1", "a")], [4.5], [1704164645000])
    assert log.notes[-1].endswith("row 6).")


def test_many_files_are_one_log(save, pairs, tmp_path):
    files = [
        save("user,item\n7,a\n8,b\n", "logs/1.csv"),
        save(parquet(pl.DataFrame({"item": ["c"], "userId": [7], "rating": [2.0]})), "logs/2.parquet"),
        save("", "logs/3.csv"),
    ]
    folder = tmp_path / "logs"
    for source in (folder, str(folder / "*"), files, files + files):
        log = read_interactions(source)
        assert pairs(log) == [("7", "a"), ("8", "b"), ("7", "c")]
        assert log.user_ids.to_list() == ["7", "8"]
        np.testing.assert_array_equal(log.ratings, [np.nan, np.nan, 2])


def test_a_part_without_the_header_of_the_others_is_refused(save):
    with pytest.raises(DataError, match="not laid out alike"):
        read_interactions([save("item,user\na,1\n", "1.csv"), save("b,2\n", "2.csv")])


def test_brackets_in_a_file_name_are_not_a_pattern(save):
    assert len(read_interactions(save(parquet(FRAME), "log [1].parquet")).users) == len(IDS)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (gzip.compress(CSV)[:-20], "cut short"),
        (zipped({"log.csv": CSV})[:-30], "cut short"),
        (parquet(FRAME)[:-30], "cut short"),
        (zipped({}), "no files"),
        (zipped({"xl/workbook.xml": "<"}), "not a readable workbook"),
        ('[{"user": 1, "item": 2}]', "JSON Lines"),
        ('{"user": {"id": 1}, "item": 2}', "lists or objects"),
        (pl.DataFrame({"user": [1], "item": [[2]]}), "lists or objects"),
        (FRAME.clear(), "no rows"),
        (["nowhere.csv"], "no file nowhere.csv"),
        (42, "Cannot read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_source_gets_its_cause_named(read, source, cause):
    with pytest.raises(DataError, match=cause):
        read(source)


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped({"log.csv": content})])
def test_an_archive_that_swells_is_refused(read, monkeypatch, pack):
    monkeypatch.setattr(unpack, "ALWAYS_ALLOWED_BYTES", 1000)
    with pytest.raises(DataError, match="200 times its size"):
        read(pack(b"1,1\n" * 500_000))


def test_users_times_items_may_pass_two_to_the_31(read):
    log = read(pl.DataFrame({"user": np.arange(70_000), "item": np.arange(70_000)[::-1]}))
    assert (len(log.user_ids), len(log.item_ids), log.item_ids[int(log.items[-1])]) == (70_000, 70_000, "0")


def test_a_gzip_file_is_refused_as_soon_as_it_swells(read, monkeypatch):
    monkeypatch.setattr(unpack, "ALWAYS_ALLOWED_BYTES", 1000)
    swollen = gzip.compress(b"user,item\n" + (b"u," + b"a" * 997 + b"\n") * 40_000)
    with pytest.raises(DataError, match="200 times its size"):
        read(swollen + gzip.compress(b"u,a\n" * 100_000, 0))


def test_a_stray_cell_in_a_far_corner_is_named_and_a_formatted_one_is_not(read, tmp_path):
    book = openpyxl.Workbook()
    for row in ("user", "item"), ("u", "a"):
        book.active.append(row)
    book.active["XFD1048576"].number_format = "0.00"
    book.save(tmp_path / "log.xlsx")
    assert len(read(tmp_path / "log.xlsx").users) == 1
    book.active["XFD1048576"] = "x"
    book.save(tmp_path / "log.xlsx")
    with pytest.raises(DataError, match="column XFD and row 1,048,576"):
        read(tmp_path / "log.xlsx")


def test_a_table_of_too_many_columns_is_refused(read):
    with pytest.raises(DataError, match="at most 200,000 columns"):
        read("user,item" + ",c" * 200_000 + "\nu,a" + ",1" * 200_000)
