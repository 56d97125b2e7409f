import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from urllib.error import HTTPError

import psutil
import pytest

from summarizer.errors import RunStopped
from summarizer.llm.embedded import serve
from tests.llm.embedded.checkpoints import call, write_model

pytestmark = pytest.mark.slow

PARENT = """
import os, pathlib, signal, sys, time
from summarizer.llm.embedded import serve
signal.signal(signal.SIGINT, lambda *_: print("interrupted", flush=True))
with serve(pathlib.Path(sys.argv[1]), slots=1, context=256) as url:
    if "fork" not in sys.argv or os.fork():
        print(url, flush=True)
    time.sleep(120)
"""


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return write_model(tmp_path_factory.mktemp("model"), "Q4_0")


@pytest.fixture(scope="module")
def url(model):
    with serve(model, slots=2, context=512) as base_url:
        yield base_url


def port_holder(url, parent=None):
    for child in psutil.Process(parent).children():
        if any(f":{socket.laddr.port}/" in url for socket in child.net_connections()):
            return child
    raise AssertionError(f"no child serves {url}")


def ends(process):
    deadline = time.monotonic() + 20
    with suppress(psutil.NoSuchProcess):
        while process.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.02)
    return True


@contextmanager
def running_parent(*arguments):
    command = [sys.executable, "-c", PARENT, *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, process_group=0) as parent:
        try:
            yield parent, parent.stdout.readline().strip()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(parent.pid, signal.SIGKILL)


def test_replies_follow_the_schema_and_reuse_the_shared_prefix(url):
    schema = {
        "type": "object",
        "properties": {"status": {"enum": ["solved", "open"]}},
        "required": ["status"],
        "additionalProperties": False,
    }
    for question in ("first?", "second?"):
        body = {
            "messages": [{"role": "user", "content": "Shared words. " * 10 + question}],
            "response_format": {"type": "json_schema", "json_schema": {"schema": schema}},
            "temperature": 0,
            "max_tokens": 200,
        }
        reply = call(url, "/v1/chat/completions", body)
        assert json.loads(reply["choices"][0]["message"]["content"])["status"] in ("solved", "open")
    assert reply["usage"]["prompt_tokens_details"]["cached_tokens"] > 100
    assert reply["model"] == "tiny.gguf"


def test_the_models_own_chat_template_is_used(url):
    reply = call(url, "/apply-template", {"messages": [{"role": "user", "content": "Hi"}]})
    assert reply["prompt"] == "<|im_start|>user: Hi<|im_end|><|im_start|>tiny:"


def test_each_slot_gets_the_whole_context(url):
    properties = call(url, "/props")
    assert properties["total_slots"] == 2
    assert properties["default_generation_settings"]["n_ctx"] == 512


def test_it_listens_on_loopback_only(url):
    assert {socket.laddr.ip for socket in port_holder(url).net_connections()} == {"127.0.0.1"}


@pytest.mark.parametrize("route", ["/", "/slots"])
def test_it_shows_no_web_page_and_no_prompts(url, route):
    with pytest.raises(HTTPError) as refusal:
        call(url, route)
    refusal.value.close()


def test_it_is_silent_and_stops_on_an_interrupt(model, capfd):
    with pytest.raises(KeyboardInterrupt), serve(model, slots=1, context=256) as url:
        child = port_holder(url)
        raise KeyboardInterrupt
    assert not child.is_running()
    assert capfd.readouterr() == ("", "")


def test_a_failed_start_names_its_cause(model, tmp_path):
    cut = tmp_path / "cut.gguf"
    cut.write_bytes(model.read_bytes()[:-2000])
    with (
        pytest.raises(RunStopped, match="not within the file bounds") as failure,
        serve(cut, slots=1, context=256),
    ):
        pass
    assert len(str(failure.value).splitlines()) == 2


def test_a_crash_is_named_in_place_of_a_dead_endpoint(model):
    with pytest.raises(RunStopped, match="killed"), serve(model, slots=1, context=256) as url:
        child = port_holder(url)
        child.kill()
        assert ends(child)
        raise RunStopped("The endpoint does not answer.")


@pytest.mark.parametrize("workers", ["none", "fork"])
def test_it_ignores_ctrl_c_but_dies_with_its_parent(model, workers):
    with running_parent(model, workers) as (parent, url):
        child = port_holder(url, parent.pid)
        os.killpg(parent.pid, signal.SIGINT)
        assert "interrupted" in parent.stdout.readline()
        assert call(url, "/health") == {"status": "ok"}
        parent.kill()
        assert ends(child)
