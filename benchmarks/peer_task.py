"""The job as both peers do it, with the product's own instructions and schema."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup

from summarizer.ask.answers import FullAnswer, ModelAnswer, with_declared
from summarizer.declared_fields import DeclaredField

MODEL = "gpt-4o-mini"
TASK_FILE = "task.json"


def write_task(folder: Path) -> None:
    """Renders the `full` prompt beforehand, so that no peer is timed on the product's templates."""
    from summarizer.ask.prompt import load_prompt

    prompt = load_prompt("full")
    system, _ = prompt.render({"thread": "", "title": ""})
    task = [system.content, [field.model_dump() for field in prompt.fields]]
    (folder / TASK_FILE).write_text(json.dumps(task))


def read_task(folder: Path) -> tuple[str, type[ModelAnswer]]:
    """The instructions, and the type of the answer."""
    instructions, fields = json.loads((folder / TASK_FILE).read_bytes())
    return instructions, with_declared(FullAnswer, tuple(map(DeclaredField.model_validate, fields)))


def plain_text(post: dict[str, Any]) -> str:
    return BeautifulSoup(post["cooked"], "html.parser").get_text()


def prompts(dump: Path) -> Iterator[tuple[int, str]]:
    """Each topic's id and text. Like the product, the peers do not ask about unanswered ones."""
    for topic in json.loads(dump.read_bytes()):
        posts = [post for post in topic["post_stream"]["posts"] if post.get("post_type", 1) == 1]
        if len(posts) < 2:
            continue
        parts = [f"Title: {topic['title']}"]
        for post in posts:
            author = "asker" if post["username"] == posts[0]["username"] else post["username"]
            mark = ", accepted answer" if post.get("accepted_answer") else ""
            parts.append(f"[post {post['post_number']}, {author}{mark}]\n{plain_text(post)}")
        yield topic["id"], "\n\n".join(parts)
