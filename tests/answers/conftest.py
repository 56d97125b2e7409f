import pytest

from summarizer.kb import KnowledgeBase
from tests.articles.samples import add

SHAPES = "RuntimeError: mat1 and mat2 shapes cannot be multiplied (64x512 and 256x10)"


@pytest.fixture
def kb(tmp_path):
    """Topics 1 to 3 make an article on running out of memory. Topic 3 is open."""
    with KnowledgeBase.open(tmp_path / "kb", create=True) as opened:
        add(opened, 1, "Lower the batch size.")
        add(opened, 2, "Wrap validation in `torch.no_grad()`.", status="suggested")
        add(opened, 3, title="Still out of memory")
        add(opened, 4, "Flatten the input first.", error=SHAPES)
        title = "DataLoader hangs on Windows"
        add(opened, 5, "Set `num_workers=0`.", error=None, title=title, question="It freezes.")
        add(opened, 6, error="OSError: [Errno 28] No space left on device")
        yield opened
