import csv
import io

import polars as pl

from reticent.data.output import write_csv


def written(*frames):
    out = io.BytesIO()
    write_csv(frames, out)
    return list(csv.reader(io.StringIO(out.getvalue().decode(), newline="")))


def test_formulas_are_escaped_and_nothing_else():
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", "-1\n=2"]
    plain = ["-12", "+1.5", "-1e5", "007", "a=b", 'a,"b"\nc', "記事", "NA", "-12345678901234567890"]
    for dtype in (pl.String, pl.Categorical):
        rows = written(pl.DataFrame({"item": pl.Series(formulas + plain, dtype=dtype), "score": -0.5}))
        assert rows[1:] == [[cell, "-0.5"] for cell in ["'" + formula for formula in formulas] + plain]


def test_many_frames_have_one_header():
    frame = pl.DataFrame({"user": ["u"], "rank": [1]})
    assert written(frame.clear(), frame, frame) == [["user", "rank"], ["u", "1"], ["u", "1"]]


def test_a_column_name_stays_text():
    out = io.BytesIO()
    write_csv([pl.DataFrame({"=sum": ["=1"], "^a.*$": ["b"]})], out)
    assert out.getvalue() == b"'=sum,^a.*$\n'=1,b\n"
