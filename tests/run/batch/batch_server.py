"""The Files and Batches routes of an OpenAI-compatible server, on loopback.

`script(body)` answers a line as in tests/fake_server.py, and every check finds no fault.
`fate(batch)` gives the status that a batch has when it is next looked at; an expired or cancelled
one has answered half of its lines.
`hook(route, moment)` runs "before" and "after" each call, and may return a Response of its own.
"""

import contextlib
import email
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from tests.fake_server import BORNE_OUT, DROP, Response, completion, error, is_check, prompt_of

PAGE = 2


def result_line(request, script):
    result = BORNE_OUT if is_check(request["body"]) else script(request["body"])
    if not isinstance(result, Response):
        result = completion(result, usage=(len(prompt_of(request["body"])) // 4, 100))
    response = {"status_code": result.status, "body": result.payload}
    return {"custom_id": request["custom_id"], "response": response, "error": None}


def tokens_of(lines):
    return sum(len(prompt_of(line["body"])) // 4 for line in lines)


class BatchServer:
    def __init__(self, script, *, fate=None, hook=None, queue_limit=None):
        self.script, self.queue_limit = script, queue_limit
        self.fate = fate or (lambda batch: "completed")
        self.hook = hook or (lambda route, moment: None)
        self.files, self.batches = {}, {}
        self.answered = []  # The result lines that were billed.

    def __enter__(self):
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.fake = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._http.shutdown()
        self._http.server_close()

    def lines(self, batch):
        return [json.loads(line) for line in self.files[batch["input_file_id"]].splitlines()]

    @property
    def sizes(self):
        return [len(self.lines(batch)) for batch in self.batches.values()]

    def bill(self, input_price, output_price):
        """At half of these prices a million tokens."""
        used = [line["response"]["body"]["usage"] for line in self.answered]
        full = (
            u["prompt_tokens"] * input_price + u["completion_tokens"] * output_price for u in used
        )
        return sum(full) / 2e6

    def upload(self, content_type, data):
        form = email.message_from_bytes(f"Content-Type: {content_type}\r\n\r\n".encode() + data)
        parts = {
            part.get_param("name", header="content-disposition"): part.get_payload(decode=True)
            for part in form.get_payload()
        }
        self.upload_fields = set(parts)
        if parts["purpose"] != b"batch":
            return error(400, "Wrong purpose.")
        return Response({"id": self._keep(parts["file"])})

    def create(self, body):
        batch = {"id": f"batch_{len(self.batches)}", "status": "in_progress", **body}
        batch["created_at"] = int(time.time())
        self.batches[batch["id"]] = batch
        lines = self.lines(batch)
        running = [b for b in self.batches.values() if b["status"] == "in_progress"]
        if len({line["custom_id"] for line in lines}) < len(lines):
            self._fail(batch, "duplicate_custom_id", "An id is used twice.")
        elif any(line["url"] != body["endpoint"] for line in lines):
            self._fail(batch, "invalid_url", "A line is for another route.")
        elif self.queue_limit and sum(tokens_of(self.lines(b)) for b in running) > self.queue_limit:
            self._fail(batch, "token_limit_exceeded", f"Queue full. Limit: {self.queue_limit:,}.")
        return Response(batch | {"status": "validating", "errors": None})

    def listing(self, after):
        ids = list(reversed(self.batches))
        ids = ids[ids.index(after) + 1 :] if after else ids
        return Response(
            {"data": [self.batches[i] for i in ids[:PAGE]], "has_more": len(ids) > PAGE}
        )

    def retrieve(self, batch_id):
        if (batch := self.batches.get(batch_id)) is None:
            return error(404, "No such batch.")
        if batch["status"] == "in_progress":
            batch["status"] = self.fate(batch)
            if batch["status"] == "failed":
                self._fail(batch, "invalid_request", "The file is no good.")
            elif batch["status"] != "in_progress":
                self._end(batch)
        return Response(batch)

    def content(self, file_id):
        return Response(self.files[file_id]) if file_id in self.files else error(404, "Deleted.")

    def _fail(self, batch, code, message):
        batch.update(status="failed", errors={"data": [{"code": code, "message": message}]})

    def _end(self, batch):
        lines = self.lines(batch)
        run = len(lines) if batch["status"] == "completed" else len(lines) // 2
        results = [result_line(line, self.script) for line in reversed(lines[:run])]
        good = [line for line in results if line["response"]["status_code"] == 200]
        cause = {"code": f"batch_{batch['status']}", "message": "It was not run."}
        bad = [line for line in results if line["response"]["status_code"] != 200]
        bad += [
            {"custom_id": x["custom_id"], "response": None, "error": cause} for x in lines[run:]
        ]
        self.answered += good
        for name, rows in (("output_file_id", good), ("error_file_id", bad)):
            text = "".join(json.dumps(row) + "\n" for row in rows)
            batch[name] = self._keep(text.encode()) if rows else None

    def _keep(self, content):
        file_id = f"file-{len(self.files)}"
        self.files[file_id] = content
        return file_id


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_POST(self):
        fake, data = self.server.fake, self.rfile.read(int(self.headers["Content-Length"]))
        route = urlsplit(self.path).path.split("/")[2:]
        if route == ["files"]:
            self._serve("upload", lambda: fake.upload(self.headers["Content-Type"], data))
        elif route == ["batches"]:
            self._serve("create", lambda: fake.create(json.loads(data)))
        else:
            self._serve("other", lambda: error(404, "No such route."))

    def do_GET(self):
        fake, url = self.server.fake, urlsplit(self.path)
        match url.path.split("/")[2:]:
            case ["batches"]:
                self._serve("list", lambda: fake.listing(parse_qs(url.query).get("after", [""])[0]))
            case ["batches", batch_id]:
                self._serve("retrieve", lambda: fake.retrieve(batch_id))
            case ["files", file_id, "content"]:
                self._serve("content", lambda: fake.content(file_id))
            case _:
                self._serve("other", lambda: error(404, "No such route."))

    def _serve(self, route, act):
        hook = self.server.fake.hook
        if not (response := hook(route, "before")):
            done = act()
            response = hook(route, "after") or done
        if response is DROP:
            return
        payload = response.payload
        data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        with contextlib.suppress(OSError):
            self.send_response(response.status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *arguments):
        pass
