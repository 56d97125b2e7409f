"""A loopback chat server that answers as a careful model might: with one reply's own sentence.

It shares the cores with the tool being measured, so it does as little as it can.
"""

import asyncio
import json
import re
import socket
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from aiohttp import web

HOST = "127.0.0.1"
CHARS_A_TOKEN = 4
# Curator sends two requests of its own first, and gives up unless one returns a name and an age.
PROBE_ANSWER = {"name": "Ada", "age": 30}
_HEADING = re.compile(r"^\[post (\d+), ([^\]\n]*)\]$", re.M)
_NOT_PROSE = re.compile(r"^```.*?^```|^>[^\n]*", re.M | re.S)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_ADVICE = re.compile(r"\b(?:use|set|try|add|call|change|remove|need to|should|you can)\b", re.I)


@dataclass(frozen=True, slots=True)
class Server:
    port: int

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}/v1"

    def take_counts(self) -> Counter[str]:
        """The `requests` and, among them, the `reasks` since the last call."""
        connection = HTTPConnection(HOST, self.port, timeout=30)
        try:
            connection.request("POST", "/counts")
            return Counter(json.load(connection.getresponse()))
        finally:
            connection.close()


@contextmanager
def serving(delay: float, log: Path | None = None) -> Iterator[Server]:
    """In a process of its own. `log` gets each request's messages as a line of JSON."""
    command = [sys.executable, "-P", __file__, str(delay), *([str(log)] if log else [])]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout
            yield Server(int(process.stdout.readline()))
        finally:
            process.terminate()


def answer_for(prompt: str, attempt: int) -> dict[str, Any]:
    """Cites the accepted answer or else the first advice, and the next best when asked again."""
    opening, *parts = _HEADING.split(prompt)
    posts = sorted(
        zip(parts[0::3], parts[1::3], parts[2::3], strict=True),
        key=lambda post: "accepted answer" not in post[1],
    )
    answer: dict[str, Any] = {
        "problem": opening.strip().removeprefix("Title: "),
        "evidence": [],
        "failed_attempts": [],
        "status": "unresolved",
        "root_cause": None,
        "fix": None,
        "fix_posts": [],
        "confidence": 0.7,
    }
    for number, notes, text in posts:
        accepted = "accepted answer" in notes
        if notes.startswith("asker") and not accepted:
            continue
        sentences = [
            sentence.strip()
            for sentence in _SENTENCE_END.split(_NOT_PROSE.sub("", text))
            if 25 <= len(sentence) <= 400 and "?" not in sentence and "[…]" not in sentence
        ]
        fix = next(filter(_ADVICE.search, sentences), None)
        if accepted and not fix:
            fix = max(sentences, key=len, default=None)
        if fix and (attempt := attempt - 1) < 0:
            return answer | {
                "evidence": [{"field": "fix", "post": int(number), "quote": fix}],
                "status": "confirmed" if accepted else "suggested",
                "fix": fix,
                "fix_posts": [int(number)],
            }
    return answer


async def _serve(delay: float, log: Path | None) -> None:
    counts: Counter[str] = Counter()
    loop = asyncio.get_running_loop()

    async def complete(request: web.Request) -> web.Response:
        due = loop.time() + delay
        body = json.loads(await request.read())
        messages = body["messages"]
        asked = [message["content"] for message in messages if message["role"] == "user"]
        counts.update(requests=1, reasks=int(len(asked) > 1))
        if log:
            with log.open("a", encoding="utf-8") as file:
                file.write(json.dumps(messages) + "\n")
        probe = len(messages) < 2
        content = json.dumps(PROBE_ANSWER if probe else answer_for(asked[0], len(asked) - 1))
        read = sum(len(message["content"]) for message in messages) // CHARS_A_TOKEN
        written = len(content) // CHARS_A_TOKEN
        if delay:
            await asyncio.sleep(due - loop.time())
        message = {"role": "assistant", "content": content}
        return web.json_response(
            {
                "id": "chatcmpl-0",
                "object": "chat.completion",
                "created": 0,
                "model": body["model"],
                "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
                "usage": {
                    "prompt_tokens": read,
                    "completion_tokens": written,
                    "total_tokens": read + written,
                },
            }
        )

    async def take_counts(_: web.Request) -> web.Response:
        response = web.json_response(counts)
        counts.clear()
        return response

    app = web.Application(client_max_size=1 << 26)
    app.add_routes([web.post("/v1/chat/completions", complete), web.post("/counts", take_counts)])
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    listener = socket.create_server((HOST, 0))
    await web.SockSite(runner, listener, backlog=1024).start()
    print(listener.getsockname()[1], flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(_serve(float(sys.argv[1]), Path(sys.argv[2]) if sys.argv[2:] else None))
