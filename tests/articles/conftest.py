import pytest

from summarizer.kb import KnowledgeBase


@pytest.fixture
def kb(tmp_path):
    with KnowledgeBase.open(tmp_path / "kb", create=True) as opened:
        yield opened
