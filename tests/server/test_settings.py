import socket
import sys
from datetime import timedelta

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import reticent
from reticent.cli import main
from reticent.data.durations import duration
from reticent.server.schema import metadata
from reticent.server.settings import Settings
from reticent.wire.sensitive import Withheld

MAP = {"politics": ["Elections", "/gov/"], "health": ["Wellness"]}


def test_it_starts_with_no_configuration(serve, tmp_path):
    server = serve()
    assert server.url.startswith("http://127.0.0.1:")
    assert (tmp_path / "reticent-state" / "server.sqlite").is_file()
    assert "share nothing until you give --sensitive" in "".join(server.log)
    keys = [*tmp_path.glob("reticent-state/keys/*"), tmp_path / "reticent-state-epoch-keys" / "1"]
    assert {path.stat().st_mode & 0o777 for path in keys} == {0o600}


def test_the_migrations_make_the_schema(start, database):
    with start(database=database).state.database.reading() as db:
        assert compare_metadata(MigrationContext.configure(db), metadata) == []


def test_a_database_from_a_newer_release_is_left_alone(start):
    with start().state.database.writing() as db:
        db.exec_driver_sql("UPDATE alembic_version SET version_num = '999'")
    with pytest.raises(reticent.StateError, match="newer"):
        start()


def test_the_map_is_the_same_however_it_is_given(tmp_path):
    lines = '\ufeffPolitics = ["Elections", "/gov/"]\r\n\r\nhealth = "Wellness"\r\n'
    (tmp_path / "map.toml").write_text(lines)
    (tmp_path / "names.toml").write_text('sensitive = "map.toml"')
    (tmp_path / "holds.toml").write_text("[sensitive]\n" + lines[1:])
    for settings in (
        Settings.of({"sensitive": "politics=Elections, Health = Wellness,politics=/gov/"}),
        *(Settings.of({"sensitive": str(tmp_path / name)}) for name in ("map.toml", "holds.toml")),
        *(Settings.of({}, str(tmp_path / name)) for name in ("names.toml", "holds.toml")),
    ):
        assert settings.rules().sensitive == MAP


def test_options_come_before_the_file(tmp_path):
    (path := tmp_path / "serve.toml").write_text('min-readers = 5\nport = 1\nstate = "here"\nepsilon = 1')
    settings = Settings.of({"port": 2}, str(path))
    assert (settings.min_readers, settings.port, settings.state) == (5, 2, str(tmp_path / "here"))


@pytest.mark.parametrize("given", ["10.0.0.0/8, ::1", ["10.1.2.3/8", "::1"]])
def test_proxies_may_be_text_or_a_list(given):
    assert Settings.of({"trusted_proxies": given}).proxies == ["10.0.0.0/8", "::1/128"]


@pytest.mark.parametrize("text", ["90m", "1.5h", "5400 s", "1.5 Hours", "90min"])
def test_lengths_of_time(text):
    assert duration("--epoch", text) == timedelta(minutes=90)


@pytest.mark.parametrize(
    ("item", "category", "is_covered"),
    [
        ("1", "ELECTIONS", True),
        ("1", "News > Politics", True),
        ("1", "politics/europe", True),
        ("https://www.example.org/G%6Fv/budget", "", True),
        ("gov/budget", "", True),
        ("/gov", "", True),
        ("/sport/gov/", "Geopolitics", False),
        ("1", "Wellness", False),
    ],
)
def test_what_a_topic_covers(item, category, is_covered):
    assert Withheld.of(["politics"], MAP).covers(item, [category]) == is_covered


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--epoch 24", "length of time"),
        ("--epoch 500ms", "length of time"),
        ("--epoch 60d", "to 30d"),
        ("--min-readers -1", "--min-readers"),
        ("--epsilon 0", "--epsilon"),
        ("--sensitive polotics=News", "one of politics"),
        ("--sensitive politics=", "must have categories"),
        ("--sensitive missing.toml", "No such file"),
        ("--sensitive empty.toml", "maps nothing"),
        ("--sensitive items.csv", "not TOML"),
        ("--sensitive health=Welness --catalog items.csv", "Did you mean 'wellness'"),
        ("--sensitive health=Wellness --catalog items.csv --catalog-category none", "has none"),
        ("--config typo.toml", "a setting min_reader,"),
        ("--config wrong.toml", "epsilon"),
        ("--config seconds.toml", "--epoch must be a length of time"),
        ("--config blank.toml", "catalog is empty"),
        ("--half-life 6M", "length of time"),
        ("--trusted-proxies 10.0.0.0/33", "10.0.0.0/33"),
        ("--trusted-proxies ::1,prxy", "prxy"),
        ("--catalog missing.csv", "missing.csv"),
        ("--feed items.csv", "For a file, use --catalog"),
        ("--feed ftp://me:hunter2@127.0.0.1/feed", "such as https://"),
        ("--feed-interval 5", "--feed-interval must be a length of time"),
        ("--keep-items ever", "--keep-items must be a length of time"),
        ("--model items.csv", "not a Reticent model"),
        ("--state items.csv", "items.csv"),
        ("--database mysql://me:hunter2@localhost/site", "postgresql://"),
        ("--database postgresql://me:hunter2@/site?host={folder}", "The database failed"),
        ("--port {taken}", "already in use"),
    ],
)
def test_a_mistake_is_named(options, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    files = {
        "items.csv": "item,section\na,Wellness\n",
        "empty.toml": "",
        "seconds.toml": "epoch = 3600",
        "blank.toml": 'catalog = ""',
        "typo.toml": "min-reader = 1",
        "wrong.toml": 'epsilon = "x"',
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        words = options.format(taken=taken.getsockname()[1], folder=tmp_path).split()
        assert main(["serve", "--port", "0", *words]) == 2
    error = capsys.readouterr().err
    assert cause in error
    assert "hunter2" not in error


def test_a_missing_extra_is_named(monkeypatch, capsys):
    for module in ("run", "listening"):
        monkeypatch.delitem(sys.modules, f"reticent.server.{module}", raising=False)
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert main(["serve"]) == 2
    assert "pip install 'reticent[server]'" in capsys.readouterr().err
