"""The nightly recipe of docs/fetch.md keeps a site true to its forum."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.fake_server import Response
from tests.sources.fetch.fake_forum import FakeForum, topic
from tests.test_docs import ROOT, tokens_of

FIX = "You should upgrade the walrus driver."


def night(forum):
    """Runs the recipe with only its folder and forum changed. Returns the exit code and site."""
    [recipe] = [it.content for it in tokens_of(ROOT / "docs/fetch.md") if "#!/bin/sh" in it.content]
    script = recipe.replace("/srv/forum-kb", ".").replace("https://discuss.pytorch.org", forum.url)
    assert "https://" not in script
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "SUMMARIZE_MODEL": "none"}
    code = subprocess.run(["sh", "-c", script], env=environment).returncode
    assert Path("kb-markdown/site/index.html").is_file()
    files = (file for file in Path("kb-markdown").rglob("*") if file.is_file())
    return code, "".join(file.read_text(errors="replace") for file in files)


@pytest.mark.slow
def test_three_nights():
    topics = [topic(1, title="Sound is muffled"), topic(2, title="Doomed question")]
    with FakeForum(topics) as forum:
        forum.categories[1:] = []  # Each list costs a request, at the polite pace.
        forum.posts(1).pop()
        post_id = forum.reply(1, FIX)
        code, site = night(forum)
        assert (code, FIX in site, "Doomed" in site) == (0, True, True)

        forum.hide(post_id)
        forum.delete_topic(2)
        forum.topics[3] = topic(3, title="Newcomer")
        code, site = night(forum)
        assert (code, "walrus" in site, "Doomed" in site) == (0, False, False)

        forum.restore(post_id)
        proxy = Response(b"<html>Not found</html>", 404)
        forum.intercept = lambda request: proxy if request.path == "/t/3.json" else None
        code, site = night(forum)
        assert (code, FIX in site, "Newcomer" in site) == (1, True, True)
