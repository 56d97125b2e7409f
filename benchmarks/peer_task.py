"""The job as both peers do it, with the product's own instructions and schema."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup

MODEL = "gpt-4o-mini"
_TEMPLATE = (Path(__file__).resolve().parent.parent / "prompts" / "full.md").read_text("utf-8")
INSTRUCTIONS = _TEMPLATE.partition("[system]")[2].partition("[user]")[0].strip()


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
