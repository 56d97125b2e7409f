import pytest

from tests.sources.fetch.fake_forum import fetch_into


@pytest.fixture
def fetch():
    """Fetches into ./dump."""
    return lambda forum, *arguments, **options: fetch_into(forum, "dump", *arguments, **options)
