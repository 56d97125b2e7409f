"""What must hold for every source alike."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from summarizer.cli.main import cli
from summarizer.errors import UsageError
from summarizer.kb.changed_posts import removed_posts
from summarizer.sources import limits, scan
from tests.builders import make_topic, write_dump
from tests.sources.other_sites import (
    ADVICE,
    QUESTION,
    answer,
    at,
    discussion,
    gh_comment,
    gh_issue,
    plain,
    question,
    remark,
    rest_issue,
    write_site,
)

DUMPS = Path("dumps")
WITH_MARKS = ["discussion", "stackexchange", "plain"]
SOURCES = ["issue", *WITH_MARKS]


def write(source, replies, *, accepted=None, changed=0):
    """`replies` maps a key, which is also the minute, to a text. The accepted one is listed
    first where a site would pin it, and has the votes."""
    DUMPS.mkdir(exist_ok=True)
    pinned = sorted(replies, key=lambda key: key != accepted)
    votes = {key: 99 * (key == accepted) for key in replies}
    if source == "stackexchange":
        asked = question(AcceptedAnswerId=accepted or "", LastEditDate=at(changed))
        answers = [answer(key, replies[key], Score=votes[key]) for key in pinned]
        write_site(DUMPS / "stackoverflow.com", asked, *answers)
        return
    if source == "issue":
        thread = gh_issue(*(gh_comment(*reply) for reply in replies.items()), updatedAt=at(changed))
    elif source == "discussion":
        rows = [remark(k, replies[k], isAnswer=k == accepted, upvoteCount=votes[k]) for k in pinned]
        thread = discussion(*rows, updatedAt=at(changed))
    else:
        rows = [{"text": replies[k], "accepted": k == accepted, "likes": votes[k]} for k in replies]
        thread = plain(*rows, updated_at=at(changed))
    (DUMPS / f"{source}.json").write_text(json.dumps(thread))


def topic():
    with scan([DUMPS]) as dump:
        (found,) = dump
        return found


def summarize(*arguments):
    result = CliRunner().invoke(cli, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def entries(kb="kb"):
    summarize("run", str(DUMPS), "--model", "none", "--kb", kb)
    return [json.loads(line) for line in summarize("export", "--kb", kb).splitlines()]


def test_sources_mix_in_one_folder_and_keep_their_own_ids_and_addresses():
    for source in SOURCES:
        write(source, {5: ADVICE})
    write_site(DUMPS / "askubuntu.com", question())
    others = [rest_issue(repository="acme/cpu"), make_topic(("ana", QUESTION), topic_id=1)]
    (DUMPS / "others.txt").write_text(json.dumps(others))
    ids = {entry["url"]: entry["id"] for entry in entries()}
    assert len(set(ids.values())) == 7
    assert ids.keys() > {
        "https://github.com/acme/gpu/issues/1",
        "https://github.com/acme/cpu/issues/1",
        "https://github.com/acme/gpu/discussions/2",
        "https://stackoverflow.com/questions/1",
        "https://askubuntu.com/questions/1",
        "https://help.example.org/tickets/1",
    }
    (DUMPS / "issue.json").unlink()
    assert {entry["url"]: entry["id"] for entry in entries("another")}.items() < ids.items()


@pytest.mark.parametrize("source", SOURCES)
def test_secrets_are_masked(source):
    write(source, {5: f"Ask ben@corp.com or use ghp_{'a1B2' * 9}."})
    assert topic().to_thread().posts[1].text == "Ask [email] or use [secret]."


@pytest.mark.parametrize("source", SOURCES)
def test_a_thread_with_too_many_posts_is_refused(source, monkeypatch):
    monkeypatch.setattr(limits, "POSTS", 3)
    write(source, dict.fromkeys(range(5, 9), ADVICE))
    with pytest.raises(UsageError, match="too many posts"):
        topic()


@pytest.mark.parametrize("source", WITH_MARKS)
def test_without_its_mark_a_thread_is_the_same_whichever_answer_was_accepted(source):
    hidden = []
    for accepted, number in ((5, 2), (6, 3)):
        write(source, {5: "Reboot.", 6: ADVICE}, accepted=accepted)
        assert topic().accepted_posts == (number,)
        assert topic().to_thread().post(number).likes == 99
        hidden.append(topic().without_marks().to_thread())
    assert hidden[0] == hidden[1]


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize(("deleted", "number", "changed"), [(5, 2, 0), (6, 3, 0), (7, 4, 30)])
def test_a_deleted_reply_is_withdrawn_and_takes_no_other_with_it(source, deleted, number, changed):
    replies = {5: "Reboot.", 6: ADVICE, 7: "Update the driver."}
    write(source, replies)
    stored = topic().to_thread()
    del replies[deleted]
    write(source, replies, changed=changed)
    merged = topic().to_thread(stored)
    assert merged.posts == topic().to_thread().posts
    assert [post.number for post in removed_posts(stored, merged)] == [number]


@pytest.mark.parametrize("source", SOURCES)
def test_an_older_dump_does_not_undo_a_newer_one(source):
    write(source, {6: ADVICE, 7: "Update the driver."}, changed=30)
    stored = topic().to_thread()
    write(source, {5: "Since deleted.", 6: ADVICE})
    assert topic().to_thread(stored).posts == stored.posts


@pytest.mark.parametrize("source", SOURCES)
def test_a_thread_that_has_gone_is_withdrawn(source):
    write(source, {5: ADVICE})
    identity = topic().identity
    if source == "stackexchange":
        write_site(DUMPS / "stackoverflow.com", question(DeletionDate=at(30)))
    else:
        gone = {"id": identity.topic_id, "forum": identity.forum, "gone": True}
        record = plain(deleted=True) if source == "plain" else gone
        (DUMPS / f"{source}.json").write_text(json.dumps(record))
    with scan([DUMPS]) as dump:
        (withdrawal,) = dump.withdrawals
        assert (len(dump), withdrawal.identity.matches(identity)) == (0, True)


@pytest.mark.parametrize("source", SOURCES)
def test_the_next_run_removes_the_entry_of_a_thread_that_has_gone(source):
    write(source, {5: ADVICE})
    (entry,) = entries()
    gone = {"id": entry["topic_id"], "forum": entry["forum"], "gone": True, "checked_at": at(30)}
    (DUMPS / "gone.json").write_text(json.dumps(gone))
    assert entries() == entries("another") == []


@pytest.mark.parametrize("source", SOURCES)
def test_an_older_dump_does_not_bring_back_a_deleted_last_reply(source):
    write(source, {5: "Reboot."}, changed=30)
    stored = topic().to_thread()
    write(source, {5: "Reboot.", 6: "Since deleted."})
    assert topic().to_thread(stored).posts == stored.posts


@pytest.mark.parametrize(("old", "new"), ["ab", "ba"])
def test_an_answer_that_the_newer_of_two_dumps_lacks_is_left_out(old, new):
    kept = answer(2, "Reboot.")
    before = question(ViewCount=5, AnswerCount=2, AcceptedAnswerId=3, LastActivityDate=at(3))
    after = question(ViewCount=9, AnswerCount=1, LastActivityDate=at(2))
    write_site(DUMPS / old / "stackoverflow.com", before, kept, answer(3))
    write_site(DUMPS / new / "stackoverflow.com", after, kept)
    assert [post.text for post in topic().to_thread().replies] == ["Reboot."]


def test_more_views_show_that_a_last_answer_was_deleted():
    write_site(DUMPS / "stackoverflow.com", question(ViewCount=5), answer(2, "Reboot."), answer(3))
    stored = topic().to_thread()
    write_site(DUMPS / "stackoverflow.com", question(ViewCount=9), answer(2, "Reboot."))
    assert [post.text for post in topic().to_thread(stored).replies] == ["Reboot."]


@pytest.mark.parametrize("option", [("--match", "batch size"), ("--tag", "cuda")])
def test_a_filter_does_not_hide_that_an_answer_was_deleted(option):
    run = "run", str(DUMPS), "--model", "none", *option
    write_site(DUMPS / "stackoverflow.com", question(ViewCount=5), answer(2))
    summarize(*run)
    assert ADVICE in summarize("export")
    write_site(DUMPS / "stackoverflow.com", question(ViewCount=9, Tags="<other>"))
    summarize(*run)
    assert ADVICE not in summarize("export")


@pytest.mark.parametrize(
    ("thread", "record"),
    [
        (
            rest_issue(repository="Acme/GPU"),
            {"id": 1, "forum": "github.com/Acme/GPU", "gone": True},
        ),
        (plain(id="T-1"), {"id": "T-1", "forum": "help.example.org", "gone": True}),
        (plain(), {"id": 1, "url": plain()["url"], "deleted": True}),
        (plain(), plain(deleted=True, posts=[])),
        (plain(url=None), {"id": 1, "deleted": True}),
    ],
)
def test_a_record_without_posts_withdraws_its_thread(thread, record):
    write_dump(DUMPS / "thread.json", thread)
    assert len(entries()) == 1
    write_dump(DUMPS / "thread.json", record)
    assert entries() == []


def test_an_unlisted_topic_is_withdrawn_and_comes_back_on_request():
    unlisted = make_topic(("ana", QUESTION)) | {"visible": False}
    write_dump(DUMPS / "topics.json", unlisted, make_topic(("ana", QUESTION), topic_id=2))
    for options, count in [
        ([], 1),
        (["--include-private"], 2),
        ([], 1),
        (["--include-private"], 2),
    ]:
        summarize("run", str(DUMPS), "--model", "none", *options)
        assert len(summarize("export").splitlines()) == count
