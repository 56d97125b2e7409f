import json

import pytest

from summarizer.articles import load_articles
from summarizer.articles.model_wording import word_articles
from summarizer.llm.model import choose_model
from summarizer.llm.settings import ModelSettings
from summarizer.run.loop import no_progress
from tests.articles.samples import add
from tests.builders import summarize
from tests.fake_server import FakeServer, completion, prompt_of
from tests.kb.samples import seen

BEST = "I think you should lower `batch_size` to 16."
WORDED = "Lower `batch_size` to 16."


def reply(text=WORDED, summary=None):
    return lambda body: completion({"remedies": [{"number": 1, "text": text}], "summary": summary})


@pytest.fixture
def ids(kb):
    return [
        add(kb, 1, BEST, confidence=0.9, root_cause="The batch does not fit in memory."),
        add(kb, 2, "Use a smaller batch size.", question="A private remark."),
        add(kb, 3, "Wrap validation in `torch.no_grad()`."),
    ]


def word(kb, script):
    with FakeServer(script) as server:
        model = choose_model(ModelSettings(model="writer", base_url=server.url))
        word_articles(kb, load_articles(kb), model, notify=print, progress=no_progress)
    return load_articles(kb)[0], server.requests


def test_the_command_asks_once_from_the_entries_and_the_wording_stays(kb, ids):
    with FakeServer(reply(summary="The batch does not fit in memory.")) as server:
        options = ("articles", "--json", "--base-url", server.url, "--price", "1000,1000")
        first, second = summarize(*options), summarize(*options)
    (request,) = server.requests
    assert BEST in prompt_of(request) and "private remark" not in prompt_of(request)
    assert "$0.12" in first.stderr, first.stderr
    assert "0 sent, 1 cache hit\n" in second.stderr
    (article,) = json.loads(first.stdout)
    assert article["summary"] == "The batch does not fit in memory."
    remedy = article["remedies"][0]
    assert (remedy["text"], remedy["confirmed"], remedy["worded_by"]) == (WORDED, 2, "fake-model")
    assert summarize("articles", "--json").stdout == first.stdout
    assert BEST in summarize("articles", "--model", "none").stdout


def test_the_cap_stops_the_requests_and_leaves_the_articles_whole(ids):
    with FakeServer(reply()) as server:
        result = summarize("articles", "--base-url", server.url, "--price", "9,9", "--max-cost", 0)
    assert (result.returncode, server.requests) == (1, [])
    assert BEST in result.stdout and "Stopped" in result.stderr


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("Lower `batch_size` to 32.", id="another number"),
        pytest.param("Raise `batch_size` to 16.", id="reversed"),
        pytest.param(f"{WORDED} Then reinstall the graphics driver.", id="an added step"),
        pytest.param(f"{WORDED} Use `torch.no_grad()`.", id="from another remedy"),
        pytest.param("Lower `batch_size` in 16 threads.", id="a count"),
        pytest.param("Lower the batch.", id="the name is lost"),
    ],
)
def test_an_unfaithful_text_is_asked_for_again_and_then_left_out(kb, ids, text):
    article, requests = word(kb, reply(text, "A leaking kernel module hoards pinned pages."))
    assert len(requests) == 2 and "refused" in prompt_of(requests[1])
    assert (article.remedies[0].text, article.summary, article.worded_by) == (BEST, None, None)


def test_a_wording_goes_when_one_of_its_sources_does(kb, ids):
    article, _ = word(kb, reply(summary="The batch does not fit in memory."))
    assert article.remedies[0].text == WORDED
    kb.reviews.reject(*seen(kb, ids[0]))
    assert "16" not in load_articles(kb)[0].model_dump_json(include={"remedies", "summary"})
    assert load_articles(kb)[0].summary is None


def test_a_models_bold_marks_are_dropped(kb, ids):
    bold = reply("**Lower `batch_size`** to **16**.", "The batch does **not fit** in memory.")
    article, _ = word(kb, bold)
    assert article.remedies[0].text == WORDED
    assert article.summary == "The batch does not fit in memory."


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("Set the name to **default** in the file.", id="copied"),
        pytest.param("Pass **kwargs and **options to the layer.", id="arguments"),
        pytest.param("Set the size to 2**10 or 2**12.", id="powers"),
        pytest.param("Ignore **/cache and build/** in the file.", id="patterns"),
        pytest.param("Pass `**kwargs` and ignore `x**` in the file.", id="code"),
    ],
)
def test_the_users_stars_stay(kb, text):
    for topic in (1, 2):
        add(kb, topic, "I think you should " + text.lower().replace(" and ", " and also "))
    (remedy,) = word(kb, reply(text))[0].remedies
    assert (remedy.text, remedy.worded_by) == (text, "writer")


def test_no_model_rewords_reviewed_text(kb, ids):
    kb.reviews.approve(*seen(kb, ids[0]))
    assert word(kb, reply())[0].remedies[0].text == BEST
