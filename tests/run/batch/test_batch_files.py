import json
import socket
from pathlib import Path

import pytest

from summarizer.kb import KnowledgeBase
from summarizer.run.batch import queue
from tests.fake_server import completion
from tests.run.batch.batch_server import result_line
from tests.run.batch.forum import answer, entries, invention, is_reask, number_of, run, write_forum


@pytest.fixture(autouse=True)
def no_network(monkeypatch, tmp_path):
    def refuse(*arguments):
        pytest.fail(f"The network was used: {arguments}")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path / "no-vocabulary"))


def batch(*options, path="dumps"):
    return run("batch", path, "--model", "open/model", "--no-check", *options)


def lines_of(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def run_elsewhere(script, requests="in.jsonl", results="out.jsonl", encoding="utf-8"):
    rows = [result_line(line, script) for line in reversed(lines_of(requests))]
    Path(results).write_text("".join(json.dumps(row) + "\n" for row in rows), encoding=encoding)


@pytest.mark.parametrize("model", ["open/model", "gpt-4o-mini"])
def test_results_import_where_the_requests_were_never_written(model):
    write_forum(4)
    code, report, _ = run(
        "batch", "dumps", "--model", model, "--no-check", "--requests", "in.jsonl"
    )
    assert (code, report["batch"]["requests_written"], report["failed"]) == (0, 4, 0)
    with KnowledgeBase.open(Path("kb")) as kb:
        assert kb.failures() == []
    run_elsewhere(answer, encoding="utf-16")
    elsewhere = ("--kb", "kb2", "--cache", "cache2", "--results", "out.jsonl", "--strict")
    code, report, _ = run("batch", "dumps", "--model", model, "--no-check", *elsewhere)
    assert (code, report["requests"]) == (0, 4)
    assert [entry.fix_origin for entry in entries("kb2")] == ["model"] * 4
    code, report, _ = run("batch", "dumps", "--model", model, "--no-check", *elsewhere)
    assert (code, report["requests"], report["unchanged"]) == (0, 0, 4)


def test_reasks_are_the_next_request_file():
    write_forum(3)

    def script(body):
        wrong = {1: invention(body), 2: "not JSON"}
        return answer(body) if is_reask(body) else wrong.get(number_of(body), answer(body))

    batch("--requests", "in.jsonl")
    rounds = []
    while lines := lines_of("in.jsonl"):
        rounds.append(len(lines))
        run_elsewhere(script)
        batch("--results", "out.jsonl", "--requests", "in.jsonl")
    assert rounds == [3, 2]
    assert [entry.fix_origin for entry in entries()] == ["model"] * 3


def test_bad_and_foreign_lines_are_named_and_the_rest_is_used():
    write_forum(2)
    batch("--requests", "other.jsonl", "--model", "another")
    batch("--requests", "in.jsonl")
    good = [result_line(line, answer) for line in lines_of("in.jsonl")]
    rows = [
        json.dumps(good[0]),
        json.dumps(good[1])[:80],
        json.dumps(good[1] | {"custom_id": "request-1"}),
        json.dumps(result_line(lines_of("other.jsonl")[1], answer)),
        json.dumps(lines_of("in.jsonl")[1]),
        json.dumps(good[1] | {"custom_id": good[1]["custom_id"].replace("e1-", "e2-", 1)}),
    ]
    Path("out.jsonl").write_text("\n".join(rows))
    code, report, said = batch("--results", "out.jsonl", "--strict")
    assert (code, report["summarized"], report["batch"]["waiting"]) == (1, 1, 1)
    causes = (
        "not a JSON",
        "no custom_id",
        "not a request of",
        "a request, not",
        "requested by a n",
    )
    for number, cause in enumerate(causes, 2):
        assert f"out.jsonl, line {number}: {cause}" in said


def test_a_runners_error_line_is_asked_again():
    write_forum(1)
    batch("--requests", "in.jsonl")
    [first] = lines_of("in.jsonl")
    failed = {"custom_id": first["custom_id"], "response": None, "error": "Out of memory"}
    Path("out.jsonl").write_text(json.dumps(failed))
    batch("--results", "out.jsonl", "--requests", "in.jsonl")
    assert [line["body"] for line in lines_of("in.jsonl")] == [first["body"]]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--results", "in.jsonl"), "a request, not a result"),
        (("--results", "in.jsonl", "--requests", "in.jsonl"), "is an input"),
        (("--model", "none", "--requests", "x"), "needs an API model"),
        (("--model", "local", "--requests", "x"), "needs an API model"),
        (("--refresh", "--requests", "x"), "new --cache"),
        (("--accepted", "--requests", "x"), "--suite"),
    ],
)
def test_misuse_is_refused(options, cause):
    write_forum(1)
    batch("--requests", "in.jsonl")
    code, _, said = batch(*options)
    assert code == 2
    assert cause in said
    assert len(lines_of("in.jsonl")) == 1


def test_request_files_keep_to_a_batchs_limits(monkeypatch):
    monkeypatch.setattr(queue, "MOST_LINES", 2)
    write_forum(5)
    _, report, _ = batch("--requests", "in.jsonl")
    files = report["batch"]["request_files"]
    assert files == ["in.jsonl", "in.2.jsonl", "in.3.jsonl"]
    assert [len(lines_of(file)) for file in files] == [2, 2, 1]


def test_a_request_file_cannot_cost_more_than_the_cap():
    write_forum(20)
    code, report, _ = batch("--requests", "in.jsonl", "--price", "0,1000", "--max-cost", "3")
    allowed = [line["body"]["max_completion_tokens"] for line in lines_of("in.jsonl")]
    assert 3 - allowed[0] / 2000 < sum(allowed) / 2000 <= 3
    assert code == 1
    assert "cost cap" in report["stopped"]


def test_the_cap_covers_every_round_of_request_files():
    def dearest(body):
        return completion(answer(body), usage=(1, body["max_completion_tokens"]))

    write_forum(20)
    capped, spent = ("--requests", "in.jsonl", "--price", "0,1000", "--max-cost", "3"), 0
    batch(*capped)
    while lines_of("in.jsonl"):
        run_elsewhere(dearest)
        _, report, _ = batch(*capped, "--results", "out.jsonl")
        spent += report["cost"]
    assert 2 < spent <= 3
    assert "Raise --max-cost" in report["stopped"]


@pytest.mark.slow
@pytest.mark.parametrize("options", [(), ("--accepted",)], ids=["labels", "accepted"])
def test_an_eval_scores_imported_results_made_with_marks_hidden(options):
    write_forum(4, "suite/dumps/topics.json", accepted=2)
    labels = ({"topic_id": n, "labelled_by": "model", "fix_posts": [2]} for n in (1, 2, 3, 4))
    Path("suite/labels.jsonl").write_text("\n".join(map(json.dumps, labels)))
    write_forum(4)
    batch("--requests", "unmarked.jsonl", "--kb", "unused")
    evaluate = ("eval", "suite", "--model", "open/model", "--no-check", "--offline", *options)
    assert run(*evaluate)[0] == 1

    batch("--suite", *options, "--requests", "in.jsonl", path="suite")
    assert lines_of("in.jsonl") == lines_of("unmarked.jsonl")
    run_elsewhere(answer)
    _, report, _ = batch("--suite", *options, "--results", "out.jsonl", path="suite")
    assert report["ready"] == 4
    assert run(*evaluate)[0] == 0
    assert not Path("kb").exists()


@pytest.mark.parametrize(
    "target", ["kb/kb.sqlite3", "cache/cache.db", "dumps/topics.json", "mine.md", "more.json"]
)
def test_requests_never_take_the_place_of_an_input_or_a_store(target):
    write_forum(1)
    write_forum(1, "more.2.json")
    Path("mine.md").write_text("{{ thread }}")
    batch("--requests", "in.jsonl")
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    assert batch("more.2.json", "--prompt", "mine.md", "--requests", target)[0] == 2
    assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == before


def test_the_embedded_model_cannot_check_a_batch():
    write_forum(1)
    code, _, said = run("batch", "dumps", "--model", "m", "--check", "local", "--requests", "x")
    assert (code, "--check needs an API model" in said) == (2, True)


def test_an_earlier_rounds_parts_are_removed_and_other_files_are_not(monkeypatch):
    write_forum(2)
    with monkeypatch.context() as patch:
        patch.setattr(queue, "MOST_LINES", 1)
        batch("--requests", "in.jsonl")
    run_elsewhere(answer, "in.2.jsonl", "in.3.jsonl")
    batch("--requests", "in.jsonl")
    assert sorted(map(str, Path().glob("in*"))) == ["in.3.jsonl", "in.jsonl"]
