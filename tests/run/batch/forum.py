"""A forum of like threads, a model that answers them, and the command run in this process."""

import json
import re
from pathlib import Path

from click.testing import CliRunner

from summarizer.cli.main import cli
from summarizer.errors import SummarizeError
from summarizer.kb import KnowledgeBase
from tests.builders import make_topic, write_dump
from tests.fake_server import prompt_of


def fix_for(number):
    return f"Set num_workers={number} in the DataLoader."


def write_forum(count, path="dumps/topics.json", *, accepted=None, padding=""):
    topics = (
        make_topic(
            ("ann", f"My loader hangs on shard {number}. How do I stop that?{padding}"),
            ("bob", fix_for(number)),
            ("ann", "Thanks, that fixed it!"),
            title=f"Loader hangs on shard {number}",
            topic_id=number,
            accepted=accepted,
        )
        for number in range(1, count + 1)
    )
    return write_dump(Path(path), *topics)


def number_of(body):
    return int(re.search(r"shard (\d+)", prompt_of(body))[1])


def is_reask(body):
    return any(message["role"] == "assistant" for message in body["messages"])


def answer(body):
    fix = fix_for(number_of(body))
    return {
        "problem": "The loader hangs.",
        "evidence": [
            {"field": "fix", "post": 2, "quote": fix},
            {"field": "confirmation", "post": 3, "quote": "Thanks, that fixed it!"},
        ],
        "failed_attempts": [],
        "status": "confirmed",
        "root_cause": None,
        "fix": fix,
        "fix_posts": [2],
        "confidence": 0.9,
    }


def invention(body):
    return answer(body) | {"fix": "Upgrade to torch 9.9 and pass --no-hang."}


def run(*arguments):
    """The exit code, the JSON report (None after an error) and the messages."""
    result = CliRunner().invoke(cli, [*map(str, arguments), "--json"])
    if isinstance(result.exception, SummarizeError):
        return result.exception.exit_code, None, result.stderr + str(result.exception)
    if result.exception and not isinstance(result.exception, SystemExit):
        raise result.exception
    return result.exit_code, json.loads(result.stdout or "null"), result.stderr


def entries(folder="kb"):
    with KnowledgeBase.open(Path(folder)) as kb:
        return list(kb.entries())
