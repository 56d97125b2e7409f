import re
import tracemalloc
from pathlib import Path

import pytest

from summarizer.errors import UsageError
from summarizer.sources import limits, scan
from tests.sources.other_sites import ADVICE, QUESTION, answer, at, question, table, write_site
from tests.sources.reading import ids, read

SITE = Path("dumps/stackoverflow.com")


def read_site(folder=SITE, **options):
    with scan([folder], **options) as dump:
        return [topic.to_thread() for topic in dump], dump.notices


def test_a_question_gathers_its_answers_and_comments_in_the_order_written():
    thanks = {"Id": 7, "PostId": 9, "Text": "That *worked*.", "UserId": 1, "CreationDate": at(10)}
    rows = [answer(9, Score=50), question(2), answer(5, "Reboot."), question(AcceptedAnswerId=9)]
    write_site(SITE, *rows, {"Id": 3, "PostTypeId": 5, "Body": "A tag wiki."}, comments=[thanks])
    (thread, _), notices = read_site()
    assert [(p.author, p.text, p.reply_to, p.accepted, p.url) for p in thread.posts] == [
        ("Ana", QUESTION, None, False, "https://stackoverflow.com/questions/1"),
        ("Ben", "Reboot.", None, False, "https://stackoverflow.com/a/5"),
        ("Ben", ADVICE, None, True, "https://stackoverflow.com/a/9"),
        ("Ana", "That worked.", 3, False, "https://stackoverflow.com/posts/comments/7"),
    ]
    assert thread.tags == ("cuda", "pytorch")
    assert [(notice.damage, "wiki" in notice.cause) for notice in notices] == [(False, True)]


@pytest.mark.parametrize(
    ("fields", "license"),
    [
        ({"CreationDate": "2010-01-01T00:00:00"}, "CC BY-SA 2.5"),
        ({"CreationDate": "2016-01-01T00:00:00"}, "CC BY-SA 3.0"),
        ({}, "CC BY-SA 4.0"),
        ({"ContentLicense": "CC BY-SA 3.0"}, "CC BY-SA 3.0"),
    ],
)
def test_a_thread_has_what_the_credit_needs(fields, license):
    (thread,), _ = read_site(write_site(SITE, question(**fields)))
    assert (thread.site, thread.license) == ("Stack Overflow", license)
    assert thread.question.author_url == "https://stackoverflow.com/users/1"


def test_a_folder_that_names_no_site_gets_no_invented_address():
    folder = write_site(Path("unpacked"), question())
    (unnamed,), _ = read_site(folder)
    (named,), _ = read_site(folder, forum="askubuntu.com")
    assert (unnamed.url, unnamed.question.author_url) == (None, None)
    assert "--forum" in unnamed.warnings[0]
    assert (named.url, named.warnings) == ("https://askubuntu.com/questions/1", ())


def test_a_namesake_or_a_deleted_user_is_not_the_asker():
    gone = answer(3, OwnerUserId="", OwnerDisplayName="Cy")
    (thread,), _ = read_site(write_site(SITE, question(), answer(2), gone, names=["Ana", "Ana"]))
    assert [post.author for post in thread.posts] == ["Ana", "Ana (2)", "Cy"]


def test_a_tag_in_either_spelling_selects_questions_without_orphaning_answers():
    questions = [question(1), question(2, Tags="|java|"), question(3, Tags="|cuda|")]
    write_site(SITE, answer(4, parent=2), *questions, answer(5, parent=2), answer(6, parent=3))
    threads, notices = read_site(tags=["cuda"])
    assert (ids(threads), notices) == ([1, 3], [])


def test_a_missing_answer_makes_the_thread_incomplete():
    (thread,), _ = read_site(write_site(SITE, question(AnswerCount=2), answer(2)))
    assert not thread.complete


def test_a_broken_row_and_a_cut_cost_only_their_own_rows():
    text = table("posts", question(1), question(2, Title="BAD"), question(3), question(4))
    threads, notices = read(text.replace('"BAD"', '"a"b"')[:-40], name="Posts.xml")
    assert ids(threads) == [1, 3]
    assert [(notice.cause, notice.detail[:6], notice.damage) for notice in notices] == [
        ("broken XML", "line 4", True),
        ("cut off", "line 6", True),
    ]


def test_a_reference_to_a_control_character_costs_nothing():
    text = table("posts", question(Body="a BELL b")).replace("BELL", "&#x7;")
    assert read(text)[0][0].question.text == "a \ufffd b"


@pytest.mark.parametrize("root", ["posts", "other"])
def test_declared_entities_are_refused(root):
    doctype = f'<!DOCTYPE {root} [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]>'
    text = table("posts", question(Title="X")).replace("<posts>", f"{doctype}<posts>")
    with pytest.raises(UsageError, match="DOCTYPE"):
        read(text.replace('"X"', '"&b;"'))


def test_a_row_past_the_size_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "TOPIC_SIZE", 1000)
    threads, notices = read(table("posts", question(1, Body="x" * 600_000), question(2)))
    assert (ids(threads), [notice.cause for notice in notices]) == ([2], ["item too large"])


def test_a_match_in_an_answer_or_a_comment_keeps_its_question_and_the_rest_are_counted():
    comment = {"Id": 1, "PostId": 2, "Text": "It is cuDNN."}
    rows = [question(1), question(2), question(3), answer(4, "cu<b>DNN</b>", parent=3)]
    write_site(SITE, *rows, comments=[comment])
    with scan([SITE], match=[re.compile("cuDNN")]) as dump:
        assert ([topic.identity.topic_id for topic in dump], dump.filtered_out) == ([2, 3], 1)
    with scan([SITE], tags=["java"]) as dump:
        assert (len(dump), dump.filtered_out) == (0, 3)


def found_in(folder):
    with scan([folder]) as dump:
        return [topic.to_thread() for topic in dump], {notice.cause for notice in dump.notices}


def test_planted_posts_are_left_out(tmp_path):
    planted = {"OwnerUserId": -1, "CreationDate": "2025-06-01T10:00:00"}
    rows = question(), question(Id=10**9 + 1, **planted), answer(2, Id=10**9 + 10, **planted)
    [thread], causes = found_in(write_site(tmp_path, *rows))
    assert (thread.topic_id, thread.replies, len(causes)) == (1, (), 2)


def test_a_question_with_too_many_comments_is_refused_before_they_are_loaded(tmp_path, monkeypatch):
    comments = [{"Id": n, "PostId": 1, "Text": "Me too. " * 200} for n in range(1, 5001)]
    write_site(tmp_path, question(), question(2), comments=comments)
    monkeypatch.setattr(limits, "POSTS", 10)
    tracemalloc.start()
    [thread], causes = found_in(tmp_path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (thread.topic_id, causes) == (2, {"topic has too many posts"})
    assert peak < (tmp_path / "Comments.xml").stat().st_size


def test_a_comment_whose_post_is_missing_is_reported(tmp_path):
    write_site(tmp_path, question(), comments=[{"Id": 1, "PostId": 9, "Text": "Why?"}])
    assert found_in(tmp_path)[1] == {"a comment whose post is not in the dump"}


@pytest.mark.parametrize("counts", [{}, {"CommentCount": 1}])
def test_comments_that_cannot_be_read_are_not_taken_for_deleted(counts):
    thanks = {"Id": 7, "PostId": 9, "Text": "Merci, café!", "UserId": 1, "CreationDate": at(10)}
    write_site(SITE, question(ViewCount=10), answer(9, **counts), comments=[thanks])
    (stored,), _ = read_site()
    write_site(SITE, question(ViewCount=20), answer(9, **counts), comments=[thanks])
    comments = SITE / "Comments.xml"
    comments.write_bytes(comments.read_bytes().replace(b"caf", b"\xe9"))
    with scan([SITE]) as dump:
        assert [topic.to_thread(stored).posts for topic in dump] == [stored.posts]


def test_a_newer_dump_without_its_comments_keeps_those_of_the_posts_that_it_still_has():
    comments = [
        {"Id": post, "PostId": post, "Text": f"On {post}.", "UserId": 1, "CreationDate": at(10)}
        for post in (1, 8, 9)
    ]
    write_site(SITE, question(ViewCount=10), answer(8, "Reboot."), answer(9), comments=comments)
    (stored,), _ = read_site()
    write_site(SITE, question(ViewCount=20), answer(9))
    (SITE / "Comments.xml").unlink()
    with scan([SITE]) as dump:
        (thread,) = [topic.to_thread(stored) for topic in dump]
    assert [(post.text, post.reply_to) for post in thread.posts[1:]] == [
        (ADVICE, None),
        ("On 1.", 1),
        ("On 9.", 2),
    ]
