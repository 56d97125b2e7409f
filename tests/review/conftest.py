import signal
import subprocess
import sys
import threading

import pytest
from jinja2 import FileSystemBytecodeCache
from werkzeug.serving import make_server

from summarizer.kb import KnowledgeBase
from summarizer.review.app import create_app
from tests.kb.samples import store_solved
from tests.review import browsers


@pytest.fixture
def kb(tmp_path):
    with KnowledgeBase.open(tmp_path / "kb", create=True) as opened:
        yield opened


@pytest.fixture(scope="session")
def compiled_templates(tmp_path_factory):
    return FileSystemBytecodeCache(tmp_path_factory.mktemp("templates"))


@pytest.fixture
def app_of(kb, tmp_path, compiled_templates):
    """Makes one reviewer's app. Compiling the templates anew would be most of a test's time."""

    def make(reviewer):
        app = create_app(tmp_path / "kb", reviewer)
        app.jinja_env.bytecode_cache = compiled_templates
        return app

    return make


@pytest.fixture
def client(app_of):
    return app_of(None).test_client()


@pytest.fixture
def address(kb):
    """Of the real command, serving one entry."""
    store_solved(kb)
    command = [sys.executable, "-m", "summarizer", "review", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.send_signal(signal.SIGTERM)


@pytest.fixture(
    scope="module",
)
def browser(request, tmp_path_factory):
    """Chromium, unless the test names another."""
    if getattr(request, "param", "chromium") == "chromium":
        launched = browsers.chromium()
    else:
        launched = browsers.firefox(tmp_path_factory.mktemp("firefox"))
    with launched as tabs:
        yield tabs


@pytest.fixture
def new_tab(browser, app_of):
    server = make_server("127.0.0.1", 0, app_of(None), threaded=True)
    thread = threading.Thread(target=server.serve_forever, args=[0.02])
    thread.start()
    try:
        with browser(f"http://127.0.0.1:{server.port}/") as opener:
            yield opener
    finally:
        server.shutdown()
        thread.join()


@pytest.fixture
def tab(new_tab):
    return new_tab()
