import os
import signal
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent

# A background job ignores Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Every test gets its own working and model folders, and none of the user's settings."""
    for name in list(os.environ):
        if name.startswith(("SUMMARIZE_", "OPENAI_", "AZURE_OPENAI_", "DISCOURSE_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("SUMMARIZE_MODELS", str(tmp_path / "models"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def real_suites():
    """Real forum threads, which cannot ship with the project: see docs/quality.md."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real forum suites are not beside this checkout")
    return folder
