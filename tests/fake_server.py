"""A real OpenAI-compatible server on loopback, scripted by a function of the request body.

    with FakeServer(lambda body: {"fix": "Reboot."}) as server:
        summarize("dumps", "--base-url", server.url)
    assert len(server.requests) == 1

The script returns a dict (the answer, sent as JSON text), a string (the reply's text as it is),
or a `Response`: see `completion`, `error`, `DROP` and `STALL`.

The check of an entry goes to a script of its own, `check`, which by default finds no fault.
"""

import contextlib
import json
import socket
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


@dataclass(frozen=True)
class Response:
    payload: Any = None  # Bytes go as they are, and anything else as JSON.
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Call:
    method: str
    path: str
    headers: dict
    body: Any
    time: float


DROP = Response(status=-1)  # Closes the connection without a reply.
STALL = Response(status=-2)  # Never replies.


BORNE_OUT = dict.fromkeys(
    ("fix_is_faithful", "posts_offer_a_fix", "cause_is_faithful", "asker_confirms"), True
)


def is_check(body):
    return "fix_is_faithful" in body["messages"][0]["content"]


def no_fault(body):
    return BORNE_OUT


def prompt_of(body):
    return "\n".join(message["content"] for message in body["messages"])


def completion(content, *, finish="stop", usage=(100, 20), **message):
    """`usage` is (prompt tokens, completion tokens), a usage object, or None."""
    text = json.dumps(content) if isinstance(content, dict) else content
    if isinstance(usage, tuple):
        usage = {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
    message = {"role": "assistant", "content": text, **message}
    choice = {"index": 0, "message": message, "finish_reason": finish}
    return Response({"id": "c", "object": "chat.completion", "choices": [choice], "usage": usage})


def error(status, message="Something went wrong.", *, headers=None, **fields):
    return Response({"error": {"message": message, **fields}}, status, headers or {})


class FakeServer:
    """`checks` holds the bodies of checks and `requests` the other chat bodies. `calls` holds
    every HTTP request, and `peak` the most at once.

    `routes` maps further GET paths to payloads; `models=None` leaves out /v1/models.
    """

    def __init__(
        self,
        script,
        *,
        check=no_fault,
        models=("fake-model",),
        routes=None,
        delay=0.0,
        chat_path=None,
    ):
        self.script, self.delay, self.chat_path = script, delay, chat_path
        self.routes = dict(routes or {})
        if models is not None:
            self.routes.setdefault("/v1/models", {"data": [{"id": name} for name in models]})
        self.check = check
        self.requests, self.checks, self.calls = [], [], []
        self.peak = self.active = 0
        self.lock = threading.Lock()
        self.closing = threading.Event()
        self.connections = set()
        self.crashes = []

    def __enter__(self):
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.fake = self
        self.origin = f"http://127.0.0.1:{self._http.server_port}"
        self.url = f"{self.origin}/v1"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.close()
        if self.crashes:
            raise self.crashes[0]

    def close(self):
        """Dies as a killed server would, open connections included."""
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()
        for connection in list(self.connections):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def answer(self, body):
        script, seen = (self.check, self.checks) if is_check(body) else (self.script, self.requests)
        with self.lock:
            seen.append(body)
            self.active += 1
            self.peak = max(self.peak, self.active)
        try:
            self.closing.wait(self.delay)
            result = script(body)
        except Exception as crash:
            self.crashes.append(crash)
            return error(401, f"The test's script raised {crash!r}.")
        finally:
            with self.lock:
                self.active -= 1
        if isinstance(result, Response):
            return result
        text = result if isinstance(result, str) else json.dumps(result)
        return completion(text, usage=(len(prompt_of(body)) // 4 + 1, len(text) // 4 + 1))


class _Server(ThreadingHTTPServer):
    request_queue_size = 512


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.fake.connections.add(self.connection)
        with contextlib.suppress(OSError):
            super().handle()
        self.server.fake.connections.discard(self.connection)

    def do_GET(self):
        found = self.server.fake.routes.get(self._record(None), error(404, "No such route."))
        self._reply(found if isinstance(found, Response) else Response(found))

    def do_POST(self):
        fake, length = self.server.fake, int(self.headers["Content-Length"])
        data = self.rfile.read(length)
        if len(data) < length:  # The client was killed in mid-request.
            return self._reply(DROP)
        body = json.loads(data)
        known = self._record(body) == (fake.chat_path or "/v1/chat/completions")
        return self._reply(fake.answer(body) if known else error(404, "No such route."))

    def _record(self, body):
        headers = {name.lower(): value for name, value in self.headers.items()}
        call = Call(self.command, self.path, headers, body, time.monotonic())
        self.server.fake.calls.append(call)
        return self.path.partition("?")[0]

    def _reply(self, response):
        if response is STALL:
            self.server.fake.closing.wait()
        if response.status < 0:
            self.close_connection = True
            return
        payload = response.payload
        data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        self.send_response(response.status)
        headers = {"Content-Type": "application/json", "Content-Length": len(data)}
        for name, value in (headers | response.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass
