"""Follows docs/study.md, with stand-ins for the model and for the two labellers."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from summarizer.sources import scan
from tests.fake_server import FakeServer, prompt_of

ROOT = Path(__file__).parents[3]
GUIDE = (ROOT / "docs" / "study.md").read_text(encoding="utf-8")
STARTER = ROOT / "evals" / "starter"
LABELS = [json.loads(line) for line in (STARTER / "labels.jsonl").read_text().splitlines()]


def stand_in_model():
    """It knows each thread's label, but blames the user's code for every third thread."""
    with scan([STARTER / "dumps"]) as dump:
        threads = {topic.identity.topic_id: topic.to_thread() for topic in dump}

    def answer(body):
        if "problem" not in json.dumps(
            body["response_format"].get("json_schema", {}).get("schema")
        ):
            return {}
        label = next(one for one in LABELS if threads[one["topic_id"]].title in prompt_of(body))
        thread, posts = threads[label["topic_id"]], label["fix_posts"]
        said = thread.post(posts[0] if posts else 1).own_text.split("\n")[0]
        kind = "user_code" if label["topic_id"] % 3 == 0 else label["fields"].get("cause_kind")
        stated = [name for name, has in (("fix", posts), ("root_cause", kind)) if has]
        return {
            "problem": thread.title,
            "status": label["status"],
            "fix_posts": posts,
            "cause_kind": kind,
            "evidence": [
                {"field": name, "post": (posts or [1])[0], "quote": said} for name in stated
            ],
            **{name: said if name in stated else None for name in ("fix", "root_cause")},
        }

    return answer


def write_labels(reviewer):
    own = {"labelled_by": "people", "blind": True, "reviewer": reviewer}
    lines = (json.dumps(label | own) + "\n" for label in LABELS)
    Path(f"{reviewer.lower()}.jsonl").write_text("".join(lines))


def follow_guide(run):
    shutil.copytree(STARTER, "evals/starter")
    write_labels("Ada")
    write_labels("Bo")
    script = "".join(re.findall(r"```sh\n(.*?)```", GUIDE, re.DOTALL))
    script = script.replace("review --reviewer Ada", "labels import ada.jsonl")
    ours, marker, referees = script.partition("summarize labels export")
    with FakeServer(stand_in_model(), models=("my-model",)) as server:
        for line in ours.replace("http://localhost:8000/v1", server.url).splitlines():
            run(*shlex.split(line)[1:])
    for line in (marker + referees).splitlines():
        run(*shlex.split(line)[1:])


@pytest.mark.slow
def test_the_guide_gives_its_table_and_a_referee_gets_the_same_offline(run):
    follow_guide(run)
    assert Path("referee.csv").read_bytes() == Path("causes.csv").read_bytes()
    groups = json.loads(run("report", "--by", "cause_kind", "--json"))["groups"]
    first = groups[0]
    low, high = (round(100 * bound) for bound in first["corrected"]["interval"])
    corrected = f"{first['corrected']['share']:.0%}, {low}-{high}%"
    assert re.search(rf"\| user code \| {first['threads']} .* {corrected} \|", GUIDE)
