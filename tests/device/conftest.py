import pytest

from harness import Wiretap


@pytest.fixture
def tap(site):
    with Wiretap(site.url) as tap:
        yield tap
