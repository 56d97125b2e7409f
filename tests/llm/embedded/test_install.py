"""The real hub client, in real processes, against a hub on loopback."""

import hashlib
import os
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from summarizer.llm.embedded.convert import FILES, WEIGHTS
from summarizer.llm.embedded.header import read_header
from tests.llm.embedded.checkpoints import write_checkpoint

pytestmark = pytest.mark.slow

REVISION = "a" * 40
FILE_NAME = "Tiny-Q8_0.v1.gguf"
INSTALLER = f"""
import logging, signal, sys
from summarizer.errors import SummarizeError
from summarizer.llm.embedded import catalogue, locate_model
signal.signal(signal.SIGINT, signal.default_int_handler)
catalogue.MODELS["local"] = catalogue.BuiltIn(
    repository="maker/Tiny", revision="{REVISION}", quantisation="Q8_0",
    download_bytes=int(sys.argv[1]), converted_bytes=1_000_000,
)
try:
    logging.basicConfig(stream=sys.stdout, level=logging.INFO, format="%(message)s")
    locate_model("local")
except SummarizeError as error:
    sys.exit(f"{{type(error).__name__}}: {{error}}")
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.seen.append((self.command, self.path, self.headers))
        file = self.server.files.get(self.path.removeprefix(f"/maker/Tiny/resolve/{REVISION}/"))
        content = file.read_bytes() if file else b""
        self.send_response(200 if file else 403)
        self.send_header("X-Repo-Commit", REVISION)
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def do_GET(self):
        content = self.do_HEAD()
        self.wfile.write(content[:100])
        if self.path.endswith(WEIGHTS):
            self.server.midway.set()
            self.server.go_on.wait(60)
        self.wfile.write(content[100:])

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files = write_checkpoint(tmp_path / "checkpoint")
        server.seen = []
        server.midway, server.go_on = threading.Event(), threading.Event()
        server.go_on.set()
        server.handle_error = lambda *_: None  # Clients are killed on purpose.
        for name in [name for name in os.environ if name.startswith(("HF_", "HUGGINGFACE_"))]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "home"))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.go_on.set()
        server.shutdown()


def start(size=2_000_000):
    command = [sys.executable, "-c", INSTALLER, str(size)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def downloads(hub):
    return [path.rpartition("/")[2] for method, path, _ in hub.seen if method == "GET"]


def kept(tmp_path):
    return [path.name for path in (tmp_path / "models").iterdir() if path.suffix != ".lock"]


def test_it_states_the_size_downloads_once_and_keeps_only_the_model(hub, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_private")
    said, _ = start().communicate()
    assert "maker/Tiny" in said and "2 MB" in said.splitlines()[0]
    assert downloads(hub) == list(FILES)
    assert kept(tmp_path) == [FILE_NAME]
    for _, path, headers in hub.seen:
        assert path.startswith("/maker/Tiny/resolve/")
        assert "hf_private" not in str(headers)
        assert "torch" not in headers["User-Agent"] and "agent/" not in headers["User-Agent"]

    hub.seen.clear()
    assert start().communicate() == ("", "")
    assert not hub.seen


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "kill -9"])
def test_an_interrupted_download_is_completed_by_the_next_run(hub, tmp_path, how):
    hub.go_on.clear()
    first = start()
    assert hub.midway.wait(60)
    first.send_signal(how)
    first.communicate()
    assert FILE_NAME not in kept(tmp_path)

    hub.go_on.set()
    hub.seen.clear()
    start().communicate()
    assert downloads(hub) == [WEIGHTS]
    assert kept(tmp_path) == [FILE_NAME]
    assert read_header(tmp_path / "models" / FILE_NAME)["general.name"] == "Tiny-Q8_0"


def test_two_processes_share_one_download(hub):
    hub.go_on.clear()
    first = start()
    assert hub.midway.wait(60)
    second = start()
    assert "Waiting" in second.stdout.readline()
    hub.go_on.set()
    first.communicate(), second.communicate()
    assert (first.returncode, second.returncode) == (0, 0)
    assert downloads(hub) == list(FILES)


def test_the_users_own_copy_is_used_and_left_alone(hub, tmp_path):
    files = write_checkpoint(tmp_path / "home/hub/models--maker--Tiny/snapshots" / REVISION)
    said, _ = start().communicate()
    assert "Downloading" not in said and not hub.seen
    assert kept(tmp_path) == [FILE_NAME]
    assert all(file.exists() for file in files.values())


def test_too_little_room_is_found_before_any_download(hub):
    _, error = start(size=10**18).communicate()
    assert error.startswith("StorageError") and "SUMMARIZE_MODELS" in error
    assert not hub.seen


def test_an_unusable_folder_is_a_storage_error(hub, tmp_path):
    (tmp_path / "models").write_text("a file")
    assert start().communicate()[1].startswith("StorageError: Cannot store the model")


def test_a_refused_download_names_the_other_choices(hub):
    hub.files.clear()
    _, error = start().communicate()
    assert error.startswith("RunStopped") and "403" in error and "--model none" in error
    assert len(error.splitlines()) == 2


def test_an_unreachable_hub_is_reported_without_retries(hub):
    hub.shutdown()
    hub.server_close()
    _, error = start().communicate()
    assert error.startswith("RunStopped: Cannot download") and len(error.splitlines()) == 2


def test_damaged_weights_are_not_kept(hub, tmp_path):
    hub.files[WEIGHTS].write_bytes(b"<html>Sign in to this network</html>")
    assert "are damaged" in start().communicate()[1]
    assert kept(tmp_path) == []
