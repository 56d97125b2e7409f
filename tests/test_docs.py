"""The manual's links lead somewhere, and its commands are those of the program."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from tests.articles.expert import expert
from tests.fake_server import FakeServer, prompt_of
from tests.record_commands import PAGE, reference

ROOT = Path(__file__).parent.parent
PAGES = sorted(
    page
    for pattern in ("*.md", "docs/*.md", "*/README.md", "evals/*/README.md")
    for page in ROOT.glob(pattern)
    if not page.parent.name.startswith(".")
)
# These install the project, or serve until they are stopped.
NOT_RUN = re.compile(r"pip install|summarize review|properdocs serve")


def tokens_of(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def links_of(page):
    for block in tokens_of(page):
        for token in block.children or ():
            if address := token.attrs.get("href") or token.attrs.get("src"):
                yield urlsplit(address)


def anchors_of(page):
    """As GitHub makes them from the headings."""
    tokens = tokens_of(page)
    headings = [tokens[i + 1].content for i, it in enumerate(tokens) if it.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link, page):
    target = page.parent / unquote(link.path) if link.path else page
    return target.exists() and (not link.fragment or unquote(link.fragment) in anchors_of(target))


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_relative_links_and_their_anchors_resolve(page):
    relative = [link for link in links_of(page) if not link.scheme]
    assert [link.geturl() for link in relative if not resolves(link, page)] == []


def test_the_readme_links_every_page():
    linked = {ROOT / link.path for link in links_of(ROOT / "README.md")}
    assert set(ROOT.glob("docs/*.md")) - linked == set()


def test_the_paths_that_developers_are_sent_to_exist():
    text = (ROOT / "docs" / "development.md").read_text(encoding="utf-8")
    named = set(re.findall(r"`([\w./-]+(?:/|\.(?:py|md|jsonl?|yaml)))`", text))
    folders = [ROOT, *(ROOT / "summarizer").glob("**/")]
    missing = {name for name in named if not any((folder / name).exists() for folder in folders)}
    assert missing == {"summarizer/prompts/"}  # Only the wheel has it.


def test_the_command_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == reference(), "Run `make docs`."


@pytest.mark.slow
def test_the_tutorial_runs(tmp_path):
    for folder in ("examples", "evals", "prompts"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    blocks = [it.content for it in tokens_of(ROOT / "docs" / "tutorial.md") if it.info == "sh"]
    script = "".join(block for block in blocks if not NOT_RUN.search(block))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    answer = {"problem": "", "status": "unresolved", "evidence": [], "fix": None}

    def model(body):
        return answer if "fix_posts" in prompt_of(body) else expert(body)

    with FakeServer(model, models=("my-model",)) as server:
        script, addresses = re.subn(r"http://localhost:\d+/v1", server.url, script)
        assert addresses == 1
        result = subprocess.run(
            ["sh", "-ec", script], env=os.environ | {"PATH": path}, capture_output=True, text=True
        )

    assert result.returncode == 0, result.stderr
    assert "55 read, 55 summarised" in result.stdout
    assert any((tmp_path / "tutorial/kb-markdown/site/articles").iterdir())
    assert "about 60 words" in str(server.requests[0])
    assert "about 30 words" in str(server.requests)
    assert "The GPU runs out of memory" in result.stdout
