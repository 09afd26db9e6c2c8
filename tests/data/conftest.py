import pytest

from reticent.data.interactions import read_interactions
from reticent.data.options import ReadOptions


@pytest.fixture
def save(tmp_path):
    def save(content, name="log.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read(save):
    """Read a log given as a file's content or as any source."""

    def read(source, need_time=False, want_time=False, **options):
        source = save(source) if isinstance(source, str | bytes) else source
        return read_interactions(source, ReadOptions(**options), need_time=need_time, want_time=want_time)

    return read


@pytest.fixture
def pairs():
    return lambda log: list(zip(log.user_ids[log.users], log.item_ids[log.items], strict=True))
