import pytest

from summarizer.kb import KnowledgeBase
from summarizer.review.app import create_app


@pytest.fixture
def kb(tmp_path):
    with KnowledgeBase.open(tmp_path / "kb", create=True) as opened:
        yield opened


@pytest.fixture
def client(kb, tmp_path):
    return create_app(tmp_path / "kb").test_client()
