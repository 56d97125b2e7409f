from pathlib import Path

from bs4 import BeautifulSoup

from tests.builders import make_topic
from tests.evaluation.suites import ANSWER, FIX, POSTS, SOLVED, UNSOLVED, write_suite
from tests.fake_server import FakeServer, completion, prompt_of

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"


def test_the_page_shows_each_miss_beside_its_thread_as_text(run_eval):
    topics = [
        make_topic(*POSTS, topic_id=1, title="Right"),
        make_topic(*POSTS, ("dee", f"See {MARKUP}"), topic_id=2, title=f"Wrong {MARKUP}"),
        make_topic(*POSTS, topic_id=3, title="Refused"),
    ]
    labels = [
        SOLVED | {"topic_id": 1},
        UNSOLVED | {"topic_id": 2, "root_cause": MARKUP},
        SOLVED | {"topic_id": 3},
    ]
    refusal = completion(None, refusal=MARKUP)
    with FakeServer(lambda body: refusal if "Refused" in prompt_of(body) else ANSWER) as server:
        run_eval(write_suite("s", topics, labels), "--html", "out/report.html", server=server)
    page = BeautifulSoup(Path("out/report.html").read_text(encoding="utf-8"), "html.parser")

    wrong, failed = page.select("details")
    assert f"2 Wrong {MARKUP}" in wrong.summary.text
    assert "fix where there is none" in wrong.summary.text
    assert FIX in wrong.select("dl")[1].text
    assert len(wrong.select("article")) == 5
    assert "failed" in failed.summary.text
    assert FIX in failed.select_one("article.labelled").text
    assert "1 of 2 right" in page.select_one("svg .after circle").text
    assert not page.select("script, img, link, [src]")
    assert wrong.summary.a["href"] == "https://forum.example/t/2"
    assert failed.select_one("article.labelled a")["href"] == "https://forum.example/t/3/3"
    assert "Accepted-answer marks are hidden" in page.text
