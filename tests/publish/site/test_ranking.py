"""The order in which the site's search gives pages."""

import pytest

from summarizer.publish.site.writing import THEME

pytestmark = pytest.mark.slow

FIRST_TITLE = "([pages, query]) => new Ranking(pages).search(query)[0]?.title"


def listed(title, text="", **fields):
    return {"title": title, "text": text, "kind": "entry", "signatures": [], "threads": 1} | fields


@pytest.fixture(scope="module")
def first_title(browser):
    page = browser.new_page()
    for script in ("pasted.js", "ranking.js"):
        page.add_script_tag(path=THEME / "assets" / script)
    yield lambda pages, query: page.evaluate(FIRST_TITLE, [pages, query])
    page.close()


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("pytorch cannot find my gpu", "Torch CUDA is not available"),
        ("graphics card isn't detected", "Torch CUDA is not available"),
        ("loader stuck", "Loader hangs"),
        ("segfault", "Segmentation fault at exit"),
        ("segmenta", "Segmentation fault at exit"),
        ("allreduce", "Loader hangs"),
        ("batchnorm", "Loader hangs"),
    ],
)
def test_a_problem_is_found_in_other_words_than_its_thread_has(first_title, query, title):
    pages = [
        listed(
            "Why is my loss so high?", "I cannot tell why my PyTorch loader is wrong on my GPU."
        ),
        listed("Cannot find a header when building for ARM", "PyTorch cannot find it."),
        listed("Torch CUDA is not available", "Install a build for CUDA."),
        listed("Loader hangs", "It waits in ncclAllReduce, after BatchNorm2d."),
        listed("Segmentation fault at exit"),
    ]
    assert first_title(pages, query) == title


def test_an_article_stays_ahead_of_its_thread_if_the_log_has_its_error(first_title):
    logged, raised = "Could not open the cache", "ValueError: bad size of texture"
    pages = [
        listed("Thread", signatures=[logged, raised], article="a"),
        listed("Article", signatures=[logged], article="a", kind="article"),
    ]
    assert first_title(pages, f"{logged}\n{raised}") == "Article"
    assert first_title(pages, raised) == "Thread"


@pytest.mark.parametrize(
    ("lesser", "log"),
    [
        ("ERROR: The store is offline", "The store is offline\nCould not reach the leader node"),
        ("Error: Could not reach the old leader node", "Error: Could not reach the leader node"),
        (
            "The store is offline",
            "The store is offline; ask for more information\nCould not reach the leader node",
        ),
    ],
    ids=["without its label", "only alike", "pointing elsewhere"],
)
def test_a_message_as_it_was_logged_beats_a_looser_match(first_title, lesser, log):
    pages = [
        listed("Lesser", signatures=[lesser], kind="article"),
        listed("Wanted", signatures=["Could not reach the leader node"]),
    ]
    assert first_title(pages, log) == "Wanted"
