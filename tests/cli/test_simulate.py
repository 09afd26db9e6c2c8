import json
import subprocess
import sys

import pytest

from rated import dense_ratings
from reticent.cli import main


@pytest.fixture
def ratings(tmp_path):
    dense_ratings(30, 12, 0.7)[0].write_csv(path := tmp_path / "ratings.csv")
    return str(path)


def test_it_reports_accuracy_time_bytes_and_what_each_party_learned(ratings, capsys):
    assert main(["simulate", "Berkovsky", ratings, "--readers", "20", "--super-peers", "2", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    readers, supers = report["parties"]
    assert (readers["parties"], supers["parties"], report["data"]["items"]) == (20, 2, 12)
    assert 20 * readers["bytes_sent"] == pytest.approx(2 * supers["bytes_received"], abs=12)
    assert 0 < report["accuracy"]["mae"] <= report["accuracy"]["rmse"]
    assert report["seconds"] > 0
    assert "20 of 30 readers" in report["notes"][0]
    assert main(["simulate", "lathia", ratings]) == 0
    assert "What each reader learned: Of each asker, three counts" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("garbled", "The protocol must be one of canny"),
        ("lathia --rate 0.5", "--rate goes with berkovsky"),
        ("berkovsky --rate nan", "--rate is a share"),
        ("berkovsky --obfuscate loud", "--obfuscate must be one of"),
        ("berkovsky --super-peers 31", "more than the 30 readers"),
        ("shokri --readers 1", "--readers must be 2 or more"),
        ("shokri --contacts 101", "limited to 100"),
        ("erkin --readers 2001", "limited to 2,000 readers"),
        ("erkin --threshold 2", "is a cosine"),
        ("badsha --rating none", "needs ratings"),
    ],
)
def test_a_mistake_is_named(ratings, capsys, words, message):
    protocol, *options = words.split()
    assert main(["simulate", protocol, ratings, *options]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("command", ["simulate lathia", "detect"])
def test_a_tool_that_adds_no_noise_names_the_columns_and_promises_no_privacy(tmp_path, capsys, command):
    log = dense_ratings(30, 12, 0.7)[0].rename({"user": "session"})
    log.write_csv(path := tmp_path / "ratings.csv")
    assert main([*command.split(), str(path), "--user", "session"]) == 0
    notes = capsys.readouterr().err
    assert "Read the user: session (column 1)" in notes
    assert "counts as several" in notes
    assert "privacy unit" not in notes


def test_a_missing_extra_names_the_install_line(ratings):
    code = "import sys; sys.modules['phe'] = None; from reticent.cli import main; sys.exit(main())"
    done = subprocess.run([sys.executable, "-c", code, "simulate", "erkin", ratings], capture_output=True, text=True)
    assert done.returncode == 2
    assert "needs phe. Install it with: pip install 'reticent[protocols]'" in done.stderr
