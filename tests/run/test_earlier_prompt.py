import json
from pathlib import Path

from tests.fake_server import FakeServer
from tests.run.batch.batch_server import BatchServer
from tests.run.batch.forum import answer, entries, run, write_forum


def versions():
    return {entry.provenance.prompt.partition("+")[0] for entry in entries()}


def test_a_knowledge_base_stays_on_version_1_until_the_newest_is_asked_for():
    write_forum(2)
    with FakeServer(answer) as server:
        command = ("run", "dumps", "--base-url", server.url)
        run(*command, "--prompt", "full@1")
        _, report, said = run(*command, "--force")
        assert (report["requests"], versions()) == (0, {"full@1"})
        assert "--prompt full asks" in said
        run(*command, "--prompt", "full", "--limit", 1)
        _, _, said = run(*command)
    assert (len(server.requests), versions()) == (4, {"full@2"})
    assert "version 1" not in said


def test_a_batch_that_the_first_release_submitted_is_not_paid_for_again():
    write_forum(2)
    status = "in_progress"
    with BatchServer(answer, fate=lambda batch: status) as server:
        command = ("batch", "dumps", "--model", "fake", "--base-url", server.url, "--no-wait")
        run(*command, "--prompt", "full@1")
        path = next(Path("cache/batch").glob("*/state.json"))
        state = json.loads(path.read_text())
        del state["first_release"]
        path.write_text(json.dumps(state))
        run(*command)
        status = "completed"
        run(*command)
        run(*command)
    assert (server.sizes, versions()) == ([2], {"full@1"})
