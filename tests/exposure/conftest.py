import numpy as np
import polars as pl
import pytest

from reticent.exposure import run, score_profiles


@pytest.fixture
def score(tmp_path):
    """Scores profiles, and perhaps a graph, each given as a file's content or as any source."""

    def saved(source, name):
        if not isinstance(source, str):
            return source
        (tmp_path / name).write_text(source, "utf-8")
        return tmp_path / name

    def score(profiles, method=None, graph=None, **options):
        profiles, graph = saved(profiles, "profiles.csv"), saved(graph, "graph.csv")
        return score_profiles(profiles, method=method, graph=graph, quiet=True, **options)

    return score


@pytest.fixture
def scores(score):
    return lambda *arguments, **options: score(*arguments, **options).scores["score"].to_list()


@pytest.fixture(scope="session")
def town():
    """Profiles with values and blanks, and weighted links that mostly join people of one city."""
    random = np.random.default_rng(3)
    cities = random.integers(4, size=60)
    columns = {
        "city": cities,
        "school": (cities + random.integers(2, size=60)) % 5,
        "team": random.integers(3, size=60),
    }
    profiles = {
        name: [None if random.random() < 0.25 else f"{name}{value}" for value in values]
        for name, values in columns.items()
    }
    pairs = [(a, b) for a in range(59) for b in range(a) if random.random() < (0.3 if cities[a] == cities[b] else 0.04)]
    links = [(a, b, float(random.choice([0.5, 1, 2]))) for a, b in pairs]
    return pl.DataFrame({"user": range(60), **profiles}), pl.DataFrame(links, ["a", "b", "weight"], orient="row")


@pytest.fixture(scope="session")
def _profiles_read():
    return []


@pytest.fixture
def ego_facebook(public_data, _profiles_read, monkeypatch):
    """The folder of 0.feat, whose 225 columns take longer to read than to score, and so are read only once."""
    read = run.read_profiles

    def read_once(*arguments, **options):
        if not _profiles_read:
            _profiles_read.append(read(*arguments, **options))
        return _profiles_read[0]

    monkeypatch.setattr(run, "read_profiles", read_once)
    return public_data / "ego-facebook"
