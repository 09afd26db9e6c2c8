from datetime import UTC, date, datetime

import pandas as pd
import polars as pl
import pytest

from reticent.data.dated import read_dated
from reticent.data.options import ReadOptions
from reticent.errors import DataError

MOMENT = datetime(2024, 3, 15, 14, 30, tzinfo=UTC)
MS = int(MOMENT.timestamp() * 1000)
MIDNIGHT = MS - MS % 86_400_000


def timed(*times):
    return "user;item;rating;time\n" + "".join(f"u;{item};1;{time}\n" for item, time in enumerate(times))


@pytest.mark.parametrize(
    "written",
    [
        *(MS // 1000, f"{MS // 1000}.0", MS, MS * 1000, MS * 10**6, "20240315143000"),
        *("2024-03-15 14:30", "2024-03-15T14:30:00Z", "2024-03-15T16:30:00.000+02:00", "2024-03-15 14:30:00 UTC"),
        *("2024/03/15 14:30:00", "15.03.2024 14:30", "15/03/2024 14:30", "3/15/2024 2:30:00 PM", "15-03-2024 14:30"),
        *("15 Mar 2024 14:30", "March 15, 2024 2:30 PM", "Fri, 15 Mar 2024 14:30:00 GMT", "15/Mar/2024:09:30:00 -0500"),
        "2024/03/15 14:30".translate({code: code + 0xFEE0 for code in range(33, 127)}),
        "3/15/2024 2:30\N{NARROW NO-BREAK SPACE}PM",
    ],
)
def test_spellings_of_one_moment(read, written):
    assert read(timed(written), need_time=True).times.tolist() == [MS]


def test_spellings_may_be_mixed(read):
    assert read(timed("2024-03-15", MS, "15 March 2024", "20240315")).times.tolist() == [MIDNIGHT, MS, *[MIDNIGHT] * 2]


def test_typed_times(read):
    local = pd.DataFrame({"user": [1], "item": [1], "time": [pd.Timestamp(MOMENT).tz_convert("Asia/Tokyo")]})
    assert read(local, need_time=True).times.tolist() == [MS]
    days = pl.DataFrame({"user": [1], "item": [1], "date": [date(2024, 3, 15)]})
    assert read(days, need_time=True).times.tolist() == [MIDNIGHT]


@pytest.mark.parametrize(
    ("written", "time_format", "meant"),
    [
        ("03/04/2024", "%d/%m/%Y", datetime(2024, 4, 3, tzinfo=UTC)),
        ("15/03/24", "%d/%m/%y", datetime(2024, 3, 15, tzinfo=UTC)),
        ("45366.5", "excel", datetime(2024, 3, 15, 12, tzinfo=UTC)),
    ],
)
def test_an_unclear_time_stops_only_what_needs_it(read, written, time_format, meant):
    with pytest.raises(DataError, match="--time-format"):
        read(timed(written), need_time=True)
    assert len(read(timed(written)).items) == 1
    assert read(timed(written), time_format=time_format).times.tolist() == [meant.timestamp() * 1000]


def test_a_spreadsheets_days_are_not_taken_for_seconds_where_gaps_count(read):
    with pytest.raises(DataError, match="--time-format excel"):
        read(timed(45366, 45367.5), want_time=True)
    assert read(timed(45366), want_time=True, time_format="excel").times.tolist() == [MIDNIGHT]
    assert read(timed(1, 45366), want_time=True).times.tolist() == [1000, 45_366_000]


def test_a_date_with_two_readings_is_settled_by_the_file_only_for_evaluation(read):
    content = timed("03/04/2024", "15/03/2024")
    assert read(content, need_time=True).times.tolist() == [MIDNIGHT + 19 * 86_400_000, MIDNIGHT]
    log = read(content)
    assert log.times.tolist() == [0, MIDNIGHT]
    assert log.notes[-1].startswith("Kept 1 row with no clear time")


def test_one_bad_time_changes_no_other_row(read):
    content = timed(MS, "soon", MS + 1)
    assert read(content).times.tolist() == [MS, 0, MS + 1]
    log = read(content, need_time=True)
    assert log.times.tolist() == [MS, MS + 1]
    assert log.notes[-1].endswith("line 3).")


def test_times_are_read_only_when_they_matter(read):
    assert read(f"user,item,time\nu,a,{MS}\n").times is None
    with pytest.raises(DataError, match="no time column"):
        read("user,item\nu,a\n", need_time=True)


def test_a_tool_that_is_not_private_lets_the_file_settle_its_dates(save):
    log = read_dated(save(timed("03/04/2024", "15/03/2024")), ReadOptions())
    assert log.times.tolist() == [MIDNIGHT + 19 * 86_400_000, MIDNIGHT]


def test_a_rating_may_be_typed_in_full_width_and_an_id_stays_as_typed(read):
    log = read("user,item,rating\nu,\uff14,\uff14\uff0e\uff15\nu,4,3\n")
    assert (log.ratings.tolist(), log.item_ids.to_list()) == ([4.5, 3], ["\uff14", "4"])
