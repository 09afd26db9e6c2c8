import pandas as pd
import pytest

from reticent.errors import DataError, OptionError


def request(line, status=200, user="ann", tail=' "-" "Agent \\"x\\""'):
    return f'192.0.2.1 - {user} [17/May/2015:10:05:03 +0000] "{line} HTTP/1.1" {status} 12{tail}\n'


ACCESS_LOG = "".join(
    [
        request("GET /a?token=secret#top"),
        request("GET /b.html", 304, tail=""),
        request("GET /c", user="-"),
        request("GET /style.CSS?v=2"),
        request("GET /gone", 404),
        request("POST /login"),
        request("GET /cut")[:-9] + "\n",
    ]
)


def test_an_access_log_gives_the_pages_that_signed_in_readers_got(read, pairs):
    log = read(ACCESS_LOG, need_time=True)
    assert pairs(log) == [("ann", "/a"), ("ann", "/b.html")]
    assert log.times.tolist() == [1431857103000] * 2
    assert "line 7)" in next(note for note in log.notes if note.startswith("Skipped 1 row"))


def test_addresses_are_users_only_when_asked_for(read, pairs):
    with pytest.raises(DataError, match="--user address"):
        read(request("GET /a", user="-"))
    assert pairs(read(ACCESS_LOG, user="address")) == [("192.0.2.1", page) for page in ("/a", "/b.html", "/c")]


def test_a_wide_matrix_with_no_names(read, pairs):
    log = read("2,0,99,-1.5\n1,99.0,4,99\n", layout="wide", missing="99", skip_columns=1)
    assert (pairs(log), log.ratings.tolist()) == ([("1", "1"), ("1", "3"), ("2", "2")], [0, -1.5, 4])


@pytest.mark.parametrize(
    "source",
    [
        "user,007,7\nu1,5,\nu2,,1\n",
        ",007,7\nu1,5,\nu2,,1\n",
        pd.DataFrame({"007": [5, None], "7": [None, 1]}, index=pd.Index(["u1", "u2"], name="user")),
    ],
)
def test_a_wide_matrix_with_names(read, pairs, source):
    log = read(source, layout="wide")
    assert (pairs(log), log.ratings.tolist()) == ([("u1", "007"), ("u2", "7")], [5, 1])


def test_unnamed_rows_of_two_files_are_different_people(read, save):
    assert len(read([save("1,2\n", "a.csv"), save("3,4\n", "b.csv")], layout="wide").user_ids) == 2


def test_wide_options_need_the_wide_layout(read):
    with pytest.raises(OptionError, match="--layout wide"):
        read("1,2\n", missing="99")


def test_minds_layout(read, pairs):
    content = "1\tU1\t11/12/2019 2:14:46 PM\tN1 N2\tN3-0 N4-1\n2\tU2\t11/13/2019 5:53:12 AM\t\tN1-1\n"
    log = read(content, layout="mind")
    assert pairs(log) == [("U1", "N1"), ("U1", "N2"), ("U1", "N3"), ("U1", "N4"), ("U2", "N1")]
    assert log.weights.tolist() == [1, 1, 0, 1, 1]
    assert log.times[0] < log.times[2] == 1573568086000
    with pytest.raises(DataError, match="--layout wide or mind"):
        read(content)


def test_a_very_wide_matrix_with_quotes(read, pairs):
    header = ",".join(f'"item {item}"' for item in range(5000))
    assert pairs(read(f'user,{header}\n"u1"{"," * 5000}3\n', layout="wide")) == [("u1", "item 4999")]
