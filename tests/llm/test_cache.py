import json
import pickle
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import diskcache
import pytest

from summarizer.errors import StorageError
from summarizer.llm import faults
from summarizer.llm.cache import cache_key
from tests.conftest import ROOT
from tests.fake_server import FakeServer, completion
from tests.llm.asking import GOOD, Answer, ask, in_turn, question, questions

DATABASE = Path("cache/cache.db")


def sql(statement, *values):
    with closing(sqlite3.connect(DATABASE)) as database, database:
        return database.execute(statement, values).fetchall()


def test_a_makers_model_has_the_same_replies_wherever_and_however_it_is_asked():
    with FakeServer(in_turn(GOOD)) as server:
        ask(server, *questions(5), model="claude-x", price=(1, 1))
    with FakeServer(in_turn(GOOD)) as moved:
        again = ask(moved, *questions(5), model="claude-x", timeout=3, concurrency=1, rpm=1)
    assert (again.usage.cache_hits, again.usage.requests, again.usage.cost) == (5, 0, 0)
    assert moved.calls == []


def test_two_servers_with_one_name_for_their_models_each_keep_their_own_replies():
    with FakeServer(in_turn({"fix": "A"})) as one, FakeServer(in_turn({"fix": "B"})) as other:
        fixes = [ask(server, model="default").only.answer.fix for server in (one, other) * 2]
        respelt = one.url.replace("127.0.0.1", "localhost").removesuffix("/v1")
        assert ask(one, model="default", base_url=respelt).usage.cache_hits == 1
    assert (fixes, len(one.requests), len(other.requests)) == (["A", "B", "A", "B"], 1, 1)
    assert ask(None, model="default", offline=True).only.answer.fix == "A"


def test_a_reply_that_was_stored_without_its_host_serves_for_any():
    with FakeServer(in_turn(GOOD)) as server, FakeServer(None) as other:
        ask(server)
        sql("UPDATE Cache SET value = json_remove(value, '$.host') WHERE key != 'version'")
        assert ask(other).usage.cache_hits == 1


def test_the_key_follows_model_messages_schema_and_limit_only():
    class Wider(Answer):
        cause: str

    request = question()
    others = [question(1), question(max_tokens=51), replace(request, answer_type=Wider)]
    keys = {cache_key("a", each) for each in [request, *others]} | {cache_key("b", request)}
    assert len(keys) == 5
    assert cache_key("a", replace(request, prompt_tokens=999)) == cache_key("a", request)


def test_a_run_of_cache_hits_imports_no_client_and_no_price_table():
    with FakeServer(in_turn(GOOD)) as server:
        ask(server, model="gpt-6-luna", price=(1, 1))
    code = f"""
import sys
sys.path.insert(0, {str(ROOT)!r})
from tests.llm.asking import ask
assert ask(None, model="gpt-6-luna", base_url={server.url!r}).replies
print(*{{"openai", "aiohttp", "genai_prices", "tiktoken"}} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []


def test_identical_requests_in_flight_are_sent_once():
    with FakeServer(in_turn(GOOD)) as server:
        asked = ask(server, *[question()] * 5, refresh=True)
    assert (len(asked.replies), len(server.requests), asked.usage.cache_hits) == (5, 1, 4)


def test_a_shared_failure_is_paid_for_once():
    with FakeServer(in_turn(completion(None, refusal="No."))) as server:
        asked = ask(server, *[question()] * 3)
    assert {type(result) for result in asked.results} == {faults.ContentFiltered}
    assert (len(server.requests), asked.usage.requests, asked.replies) == (1, 1, [])


def test_refresh_replaces_the_cached_reply():
    with FakeServer(in_turn(GOOD, {"fix": "Newer."})) as server:
        ask(server)
        assert ask(server, refresh=True).only.answer.fix == "Newer."
        assert ask(server).only.answer.fix == "Newer."


def test_offline_sends_and_creates_nothing():
    with FakeServer(in_turn(GOOD)) as server:
        assert isinstance(ask(server, offline=True).only, faults.NotCached)
    assert server.calls == [] and not DATABASE.parent.exists()


class Touches:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mode", "value"),
    [
        (diskcache.core.MODE_PICKLE, pickle.dumps(Touches())),
        (diskcache.core.MODE_RAW, "{broken"),
        (diskcache.core.MODE_RAW, "[]"),
        (diskcache.core.MODE_RAW, '{"version": 1, "answer": "{}", "shrunk_to": null}'),
    ],
    ids=["pickle", "not JSON", "wrong shape", "invalid answer"],
)
def test_a_bad_row_is_a_miss_and_is_never_run(mode, value):
    Path("bystander").touch()
    with FakeServer(in_turn(GOOD)) as server:
        ask(server)
        sql("UPDATE Cache SET mode = ?, value = ?, filename = '../bystander'", mode, value)
        assert [ask(server).only.usage.requests for _ in range(2)] == [1, 0]
    assert not Path("unpickled").exists() and Path("bystander").exists()


def test_nothing_is_evicted_whatever_the_folder_was_set_to():
    diskcache.Cache("cache", size_limit=1, eviction_policy="least-recently-stored").close()
    with FakeServer(in_turn(GOOD)) as server:
        ask(server, *questions(20))
        assert ask(server, *questions(20)).usage.cache_hits == 20


@pytest.mark.parametrize("kept", [0, 100, 8192], ids=["header", "tables", "rows"])
def test_a_corrupt_file_is_set_aside(kept, caplog):
    with FakeServer(in_turn(GOOD)) as server:
        ask(server)
        whole = DATABASE.read_bytes()
        DATABASE.write_bytes(whole[:kept] + b"x" * (len(whole) - kept))
        mended = ask(server)
        assert ask(server).usage.cache_hits == 1
    assert mended.replies and "corrupt" in caplog.text
    assert Path("cache/cache.db.damaged").exists()


def test_a_newer_format_is_refused():
    with FakeServer(in_turn(GOOD)) as server:
        ask(server)
        sql("UPDATE Cache SET value = ?", json.dumps({"version": 2}))
        failure = ask(server).only
    assert isinstance(failure, StorageError) and "newer version" in str(failure)


def test_a_cache_that_cannot_be_written_stops_the_run_before_it_pays():
    Path("file").touch()
    with FakeServer(in_turn(GOOD)) as server:
        asked = ask(server, *questions(3), cache=Path("file/cache"))
    assert {type(result) for result in asked.results} == {StorageError}
    assert "--cache" in str(asked.results[0]) and server.calls == []


def test_a_full_disk_stops_the_run_and_keeps_the_cache():
    diskcache.Cache("cache", sqlite_max_page_count=12).close()
    with FakeServer(in_turn({"fix": "long " * 500})) as server:
        asked = ask(server, *questions(100), concurrency=2)
    assert isinstance(asked.results[-1], StorageError) and "full" in str(asked.results[-1])
    assert len(server.requests) <= len(asked.replies) + 3
    assert len(ask(server, *questions(100), offline=True).replies) == len(asked.replies) > 0


def test_a_key_that_the_server_echoes_is_not_cached(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "0123456789abcdef")
    with FakeServer(in_turn({"fix": "Use 0123456789abcdef, or sk-learn-tools."})) as server:
        assert ask(server).only.answer.fix == "Use [key], or sk-learn-tools."
    assert b"0123456789abcdef" not in DATABASE.read_bytes()
